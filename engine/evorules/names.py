"""Names for what an export adds, which must not collide with the names that users chose."""

from collections.abc import Iterable


class Names:
    """Hands out each name once. Letter case is set aside, as some databases do."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in taken}

    def fresh(self, wish: str) -> str:
        """Takes and returns `wish` itself if it is free, or else `wish_2`, `wish_3` and so on."""
        name, number = wish, 1
        while name.lower() in self._taken:
            number += 1
            name = f"{wish}_{number}"
        self._taken.add(name.lower())
        return name
