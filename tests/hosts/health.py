import json


def doctor(rig, code):
    """Each check as `state: detail`, by its subject and name."""
    checks = json.loads(rig.wellworn("doctor", "--json", code=code).stdout)["checks"]
    return {(check["subject"], check["check"]): f"{check['state']}: {check['detail']}" for check in checks}
