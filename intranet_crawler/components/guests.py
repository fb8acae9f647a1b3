"""Whether a guest was seen to get a response. Only our download handler can know."""

from typing import Self

from scrapy.http import Response


class GuestFlag(str):
    """Among a response's flags. It outlives `Response.replace`, and no cache or other code can make it up."""

    status: int

    def __new__(cls, status: int) -> Self:
        flag = super().__new__(cls, "guest")
        flag.status = status
        return flag

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, ("guest",)


def was_shown_to_a_guest(response: Response) -> bool:
    return any(isinstance(flag, GuestFlag) and flag.status == response.status for flag in response.flags)
