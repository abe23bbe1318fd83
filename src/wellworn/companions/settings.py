"""`companions.toml`."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, field

from wellworn import WellwornError

FILE = "companions.toml"

Url = Annotated[str, Meta(pattern=r"\Ahttps?://[^\s/]+\S*\Z")]
Cap = Annotated[int, Meta(ge=0)]


class Section(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class XSettings(Section):
    lists: dict[str, Annotated[str, Meta(pattern=r"\A[0-9]+\Z")] | Cap] = {}
    scan_posts: Cap = 100
    daily_posts: Cap = 300
    url: Url = "https://api.x.com/2"


class RedditSettings(Section):
    subreddits: list[Annotated[str, Meta(pattern=r"\A(/?r/)?\w+\Z")]] = []
    scan_posts: Cap = 100
    url: Url = "https://oauth.reddit.com"
    login_url: Url = "https://www.reddit.com"

    def __post_init__(self) -> None:
        self.subreddits = [name.rpartition("/")[2] for name in self.subreddits]


class EtherscanSettings(Section):
    chain: Annotated[int, Meta(ge=1)] = 1
    url: Url = "https://api.etherscan.io/v2"


class TypefullySettings(Section):
    url: Url = "https://api.typefully.com/v2"


class Access(Section):
    """What the owner has opened to one companion."""

    projects: list[str] | Literal["all"] = []


class SlackSettings(Access):
    users: list[str] = []
    typefully: bool = False
    url: Url = "https://slack.com/api"


class TelegramSettings(Access):
    users: list[int] = []
    conversations: bool = False
    wake_minutes: Annotated[int, Meta(ge=1)] = 30
    url: Url = "https://api.telegram.org"


class Settings(Section):
    interests: list[str] = []
    model: Annotated[str, Meta(pattern=r"\A(\S+:\S+)?\Z")] = ""
    model_url: Url | None = None
    daily_calls: Cap = 200
    x: XSettings = field(default_factory=XSettings)
    reddit: RedditSettings = field(default_factory=RedditSettings)
    etherscan: EtherscanSettings = field(default_factory=EtherscanSettings)
    typefully: TypefullySettings = field(default_factory=TypefullySettings)
    scout: Access = field(default_factory=Access)
    slack: SlackSettings = field(default_factory=SlackSettings)
    telegram: TelegramSettings = field(default_factory=TelegramSettings)


def read_settings(home: str) -> Settings:
    path = Path(home, FILE)
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        return msgspec.convert(written, Settings, strict=False)
    except ValueError as error:
        cause = str(error).replace("`$.", "`")
        raise WellwornError(f"{path} is not valid: {cause}. Correct it; docs/companions.md has every key.") from None
