# Shared by the scripts: goes to the repository's root and provides `uv`, given only Python.
cd "$(dirname "$0")/.."

if ! command -v uv >/dev/null; then
    if [ ! -x .tools/uv/bin/uv ]; then
        echo "Installing uv in .tools/" >&2
        export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
        if python3 -m pip --version >/dev/null 2>&1; then
            python3 -m pip install --quiet --upgrade --target .tools/uv uv
        else
            python3 -m venv .tools/uv
            .tools/uv/bin/python -m pip install --quiet uv
        fi
    fi
    PATH="$PWD/.tools/uv/bin:$PATH"
fi
