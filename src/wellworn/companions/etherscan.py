"""What an Ethereum address holds and has done."""

import re
import time
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from wellworn import WellwornError
from wellworn.companions import service
from wellworn.companions.keys import key
from wellworn.companions.service import Service, ServiceError
from wellworn.companions.settings import EtherscanSettings
from wellworn.companions.text import excerpt

T = TypeVar("T")

KEY = "ETHERSCAN_API_KEY"
PAGE = 25
ADDRESS = re.compile(r"0x[0-9a-fA-F]{40}")


class _Envelope(Struct):
    status: str
    message: str = ""
    result: Any = None


class Transfer(Struct, rename="camel"):
    """A transaction, or with a token's id the movement of an NFT."""

    hash: str
    time_stamp: int
    sender: str = field(name="from")
    to: str = ""
    value: str = "0"
    is_error: str = "0"
    token_id: str = field(name="tokenID", default="")
    token_name: str = ""

    def __str__(self) -> str:
        when = datetime.fromtimestamp(self.time_stamp, UTC)
        token = f"“{excerpt(self.token_name, 60)}” #{self.token_id}"
        what = (token if self.token_id else _ether(self.value)) + " (failed)" * (self.is_error == "1")
        return f"{when:%Y-%m-%d %H:%M} UTC: {what} from {self.sender} to {self.to or 'a new contract'}, in {self.hash}"


class Account:
    def __init__(self, settings: EtherscanSettings, address: str) -> None:
        # Etherscan answers a malformed address as it does an unused one.
        if not ADDRESS.fullmatch(address):
            raise WellwornError(f"{address!r} is not an address, which is 0x and 40 hex digits.")
        self._service = Service("Etherscan", settings.url, {})
        self._query = {"chainid": settings.chain, "module": "account", "address": address, "apikey": key(KEY)}

    def balance(self) -> str:
        return _ether(self._ask("balance", int, tag="latest"))

    def transactions(self, page: int = 1) -> list[Transfer]:
        return self._transfers("txlist", page)

    def nft_transfers(self, page: int = 1) -> list[Transfer]:
        both = self._transfers("tokennfttx", page) + self._transfers("token1155tx", page)
        return sorted(both, key=lambda transfer: -transfer.time_stamp)

    def _transfers(self, action: str, page: int) -> list[Transfer]:
        return self._ask(action, list[Transfer], page=page, offset=PAGE, sort="desc")

    def _ask(self, action: str, shape: type[T], **query: object) -> T:
        """Every answer is HTTP 200, and an empty one has the status of a failure."""
        for tries_left in reversed(range(service.TRIES)):
            reply = self._service.get("/api", _Envelope, self._query | {"action": action} | query)
            if not (tries_left and reply.status != "1" and "rate limit" in str(reply.result).lower()):
                break
            time.sleep(service.PAUSE)
        if reply.status != "1" and reply.result != []:
            raise ServiceError(f"Etherscan refused: {reply.result or reply.message}")
        try:
            return msgspec.convert(reply.result, shape, strict=False)
        except ValueError as error:
            raise ServiceError(f"Etherscan gave a reply in an unknown form ({error}).") from None


def _ether(wei: int | str) -> str:
    return f"{Decimal(f'{wei}e-18'):f}".rstrip("0").rstrip(".") + " ETH"
