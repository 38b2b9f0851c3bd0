"""The standard names of countries and of the states of the USA."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from kgbuilder.names import name_key


@dataclass(frozen=True)
class Region:
    name: str
    country: str
    is_state: bool = False


def regions(spelling: str) -> set[Region]:
    """What a spelling may stand for: "Georgia" for two."""
    key = name_key(spelling)
    return set() if len(key) <= 3 and spelling.islower() else _tables()[0].get(key, set())


def is_demonym(spelling: str) -> bool:
    return name_key(spelling) in _tables()[1]


@cache
def _tables() -> tuple[dict[str, set[Region]], set[str]]:
    import us
    from countryinfo import CountryInfo

    named: dict[str, set[Region]] = defaultdict(set)
    peoples: dict[str, set[Region]] = defaultdict(set)
    countries = CountryInfo.all()
    for row in countries.values():
        codes = row.get("ISO", {})
        # Scotland and Wales are listed beside the United Kingdom, and England is not listed.
        country = Region(row["name"], "United Kingdom" if codes.get("alpha2") in {"GB", ""} else row["name"])
        # In prose, "CA" is California and "PER" no country at all. The USA go by their codes.
        unused = set() if codes.get("alpha2") == "US" else set(codes.values())
        for spelling in {row["name"], *(row.get("altSpellings") or ())} - unused:
            named[name_key(spelling)].add(country)
        if row.get("demonym"):
            for ending in ("", "s"):
                peoples[name_key(row["demonym"] + ending)].add(country)
    named["england"] = peoples["english"] = {Region("England", "United Kingdom")}
    for state in (*us.states.STATES, us.states.DC):
        for spelling in filter(None, (state.name, state.abbr, state.ap_abbr)):
            named[name_key(spelling)].add(Region(state.name, "United States", is_state=True))
    # The people of an overseas territory share the demonym of its far larger country.
    population = {row["name"]: row.get("population") or 0 for row in countries.values()}
    for key, found in peoples.items():
        most = max(population.get(region.name, 0) for region in found)
        peoples[key] = {region for region in found if 20 * population.get(region.name, 0) >= most}
    return {**peoples, **named}, peoples.keys() - named.keys()
