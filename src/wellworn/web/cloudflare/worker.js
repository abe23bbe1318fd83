// Serves the site only on its own host name, to requests that Cloudflare Access has let through.
// While anything in wrangler.jsonc is left blank, it serves nothing.

const HEADERS = {
  "cache-control": "private, no-store",
  "content-security-policy": "frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
};
const RS256 = { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };

const bytes = (part) => Uint8Array.from(atob(part.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
const json = (part) => JSON.parse(new TextDecoder().decode(bytes(part)));

async function isAllowed(request, { HOST, ACCESS_ISSUER, ACCESS_AUDIENCE }) {
  if (!(HOST && ACCESS_ISSUER && ACCESS_AUDIENCE) || new URL(request.url).hostname !== HOST) return false;
  const [header, payload, signature] = request.headers.get("cf-access-jwt-assertion").split(".");
  const { iss, aud, exp, nbf = 0 } = json(payload);
  const now = Date.now() / 1000;
  if (!(iss === ACCESS_ISSUER && [aud].flat().includes(ACCESS_AUDIENCE) && now < exp && nbf < now + 30)) return false;

  const certificates = await fetch(`${ACCESS_ISSUER}/cdn-cgi/access/certs`, { cf: { cacheTtl: 300 } });
  const published = (await certificates.json()).keys.find((key) => key.kid === json(header).kid);
  const key = await crypto.subtle.importKey("jwk", published, RS256, false, ["verify"]);
  return crypto.subtle.verify(RS256, key, bytes(signature), new TextEncoder().encode(`${header}.${payload}`));
}

export default {
  async fetch(request, env) {
    if (!(await isAllowed(request, env).catch(() => false))) {
      return new Response("This site is served only behind Cloudflare Access.", { status: 403, headers: HEADERS });
    }
    const asset = await env.ASSETS.fetch(request);
    const response = new Response(asset.body, asset);
    for (const [name, value] of Object.entries(HEADERS)) response.headers.set(name, value);
    return response;
  },
};
