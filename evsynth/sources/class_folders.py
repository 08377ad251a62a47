"""What the folders above a recording say of its class, split and person."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from evsynth.errors import UserError
from evsynth.names import class_key
from evsynth.sources.labels import SPLIT_NAMES


class ClassFolders:
    """The folders that hold recordings. One called `train` may be a split or a class."""

    def __init__(self, root: Path, recordings: Sequence[Path]) -> None:
        self.root = root
        self.children: dict[Path, set[str]] = defaultdict(set)
        for folder in {path.parent for path in recordings}:
            for inner in (folder, *folder.parents)[: len(folder.relative_to(root).parts)]:
                self.children[inner.parent].add(inner.name)
        self.spellings: dict[tuple[Path, str], list[str]] = defaultdict(list)
        for parent, names in self.children.items():
            for name in names:
                self.spellings[parent, class_key(name)].append(name)
        self.is_split = cache(self._is_split)

    def listed(self, path: Path, classes: set[str]) -> tuple[str, list[str]]:
        """A recording's split and its other folders, given the classes that a table has for it."""
        parts = path.relative_to(self.root).parts[:-1]
        splits = [part for part in parts if part.lower() in SPLIT_NAMES.keys() - classes]
        return _split(splits), [part for part in parts if part not in splits]

    def unlisted(self, path: Path) -> tuple[str, list[str]]:
        folder, splits, others = self.root, list[str](), list[str]()
        for part in path.relative_to(self.root).parts[:-1]:
            folder /= part
            is_split = part.lower() in SPLIT_NAMES if others else self.is_split(folder)
            (splits if is_split else others).append(part)
        return _split(splits), others

    def _is_split(self, folder: Path) -> bool:
        """For a folder that lies in no class's."""
        for name in self.spellings[folder.parent, class_key(folder.name)]:
            if name != folder.name and name.lower() not in SPLIT_NAMES:
                raise alike_error(f"The folders {folder} and {folder.with_name(name)}")
        if folder.name.lower() not in SPLIT_NAMES:
            return False
        siblings = self.children[folder.parent] - {folder.name}
        classes = {name for name in siblings if name.lower() not in SPLIT_NAMES}
        inside = set(map(class_key, self.children[folder]))
        other_split = any(self.children[folder.with_name(name)] for name in siblings - classes)
        if not classes or inside & set(map(class_key, classes)) or (inside and other_split):
            return True
        people = [inside & set(map(class_key, self.children[folder.with_name(name)])) for name in classes]
        if SPLIT_NAMES[folder.name.lower()] != "test" and (not inside or sum(map(bool, people)) > 1):
            return False
        raise UserError(
            f"{folder} may be a class or a split. Rename it, or list its recordings in labels.csv."
        )


def _split(folders: Sequence[str]) -> str:
    return SPLIT_NAMES[folders[0].lower()] if folders else "train"


def alike_error(both: str) -> UserError:
    return UserError(f"{both} differ only in case or spacing. Make them one, or rename one of them.")
