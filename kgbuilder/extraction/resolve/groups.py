"""The parts of a document that are taken for one entity so far."""

from dataclasses import dataclass, field

from kgbuilder.records import Entity, Span


@dataclass(eq=False)
class Group:
    name: str
    parts: list[Entity] = field(default_factory=list)
    type: str = ""
    # Why each name that it has absorbed belongs to it.
    joins: dict[str, str] = field(default_factory=dict)
    # What must stay apart: it has the `keys`, no group with one of its `rivals` joins it, nor one with other `traits`.
    keys: set[str] = field(default_factory=set)
    rivals: set[str] = field(default_factory=set)
    traits: dict[str, str] = field(default_factory=dict)

    def is_apart_from(self, other: "Group") -> bool:
        differs = any(other.traits.get(trait, value) != value for trait, value in self.traits.items())
        return differs or not self.rivals.isdisjoint(other.keys)

    @property
    def mentions(self) -> set[Span]:
        return {span for part in self.parts for span in part.mentions}

    def entity(self) -> Entity:
        return Entity(
            id=self.parts[0].id,
            name=self.name,
            type=self.type,
            description=next((part.description for part in self.parts if part.description), ""),
            properties={key: value for part in reversed(self.parts) for key, value in part.properties.items()},
            mentions=sorted(self.mentions),
            local_aliases=sorted({alias for part in self.parts for alias in part.local_aliases}),
            joins={name: reason for part in self.parts for name, reason in part.joins.items()} | self.joins,
        )


# For a group, the one that it belongs to, and why.
Homes = dict[Group, tuple[Group, str]]


def absorb(groups: list[Group], homes: Homes) -> list[Group]:
    moved: dict[Group, Group] = {}
    for group, (home, reason) in homes.items():
        while home in moved:
            home = moved[home]
        if home is not group and not group.is_apart_from(home):
            home.parts += group.parts
            home.joins |= {**group.joins, group.name: reason}
            home.keys |= group.keys
            home.rivals |= group.rivals
            home.traits |= group.traits
            moved[group] = home
    return [group for group in groups if group not in moved]
