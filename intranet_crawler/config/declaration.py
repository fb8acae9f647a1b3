"""What a setting or a site option is declared with. The defaults, the checks and the reference all come from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar, get_type_hints

from intranet_crawler.errors import ConfigError

T = TypeVar("T")

Settings = Mapping[str, Any]  # as they were given, such as Scrapy's

SCRAPYS = object()  # in place of a default: the setting is Scrapy's or scrapy-redis's, and keeps theirs


@dataclass(frozen=True)
class Type(Generic[T]):
    """A parser, with the name that the reference gives its values."""

    name: str
    parse: Callable[[Any], T]  # raises ValueError to go on from the value, or ConfigError to leave the value out

    def __call__(self, value: Any) -> T:
        return self.parse(value)

    def read(self, label: str, value: Any) -> T:
        """Parses a value, with an error that says whose it is."""
        try:
            return self.parse(value)
        except ConfigError as error:
            raise ConfigError(f"{label}: {error}") from None
        except ValueError as error:
            raise ConfigError(f"{label}: {value!r} {error}") from None


def setting_type(name: str) -> Callable[[Callable[[Any], T]], Type[T]]:
    return lambda parse: Type(name, parse)


class Setting(Generic[T]):
    """An attribute of a `Section`. It is parsed when first read, and kept as `cached_property` would keep it."""

    def __init__(
        self, name: str, type: Type[T], default: object, description: str, *, shared: bool = False, live: bool = False
    ) -> None:
        self.name = name
        self.label = name  # what an error calls it
        self.type = type
        self.default = default
        self.description = description
        # A worker takes the owner's parsed value, which must be plain data that `type` accepts again.
        self.shared = shared
        # A running `watch` or `serve` takes up a new value. A change to any other is reported as needing a restart.
        self.live = live

    def __set_name__(self, section: object, attribute: str) -> None:
        self.attribute = attribute

    def __get__(self, section: "Section", owner: object = None) -> T:
        is_given = self.name in section.given  # Scrapy's `get` would take None for "not given"
        value = self.type.read(self.label, section.given[self.name] if is_given else self.default)
        vars(section)[self.attribute] = value
        return value


class Argument(Setting[T]):
    """A setting that is also given after `-a`: `targets` is INTRANET_TARGETS."""

    def __init__(self, name: str, type: Type[T], default: object, description: str, **kind: bool) -> None:
        super().__init__(f"INTRANET_{name.upper()}", type, default, description, **kind)
        self.label = name


class Section:
    """Some settings as typed attributes. A subclass's docstring is its heading and introduction in the reference."""

    def __init__(self, given: Settings) -> None:
        self.given = given

    @classmethod
    def declared(cls) -> list[Setting[Any]]:
        return [each for base in cls.__mro__ for each in vars(base).values() if isinstance(each, Setting)]

    def value_of(self, setting: Setting[Any]) -> Any:
        return getattr(self, setting.attribute)

    def check(self) -> None:
        """Meets every mistake now, and not when the setting is first needed."""
        for setting in self.declared():
            self.value_of(setting)

    def shared(self) -> dict[str, Any]:
        return {setting.name: self.value_of(setting) for setting in self.declared() if setting.shared}


@dataclass(frozen=True)
class Option:
    """Annotates a field of a Struct that users write as a table, such as a site's options."""

    description: str
    group: Literal["page", "server", "login", "trust"] = "page"  # how `Sites` combines it over several patterns
    auth: tuple[str | None, ...] = ()  # the values of `auth` that it goes with, if only with some
    needs_visit: bool = True  # a change shows only once the site is read again, so a running `watch` does that at once


def options_of(table: type) -> dict[str, Option]:
    """Raises TypeError for a field that is not described."""
    options = {}
    for name, hint in get_type_hints(table, include_extras=True).items():
        option = getattr(hint, "__metadata__", [None])[-1]
        if not isinstance(option, Option):
            raise TypeError(f"{table.__name__}.{name} needs a description: Annotated[TYPE, Option(...)]")
        options[name] = option
    return options
