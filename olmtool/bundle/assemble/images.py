"""The images in the CSV: the author's replacements, `containerImage` and `relatedImages`."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from olmtool.bundle.assemble.deployments import Workload
from olmtool.bundle.assemble.inputs import Inputs
from olmtool.bundle.assemble.values import Json
from olmtool.bundle.recipe import Recipe
from olmtool.core.document import Node
from olmtool.core.errors import UsageError, closest
from olmtool.core.image_reference import parse_image_reference

_CONTAINER_IMAGE = "containerImage"
_RELATED_PREFIX = "RELATED_IMAGE_"


class _Slot(NamedTuple):
    """A place in the CSV that may hold an image."""

    holder: Json
    key: str
    names: tuple[str, ...]
    """What `--image NAME=` may call it, besides its repository."""
    original: str

    @property
    def repository(self) -> str:
        # A bare word in a variable is more likely a setting than an image.
        is_image = self.key == "image" or any(mark in self.original for mark in "/:@")
        return _repository(self.original) if is_image else ""


class _Candidate(NamedTuple):
    """A container that may be the operator itself."""

    workload: Workload
    node: Node
    value: Json

    @property
    def name(self) -> str:
        return self.node["name"].text

    @property
    def image(self) -> str:
        """As it is in the input."""
        return self.node["image"].text


def set_images(inputs: Inputs, workloads: list[Workload], csv: Json, recipe: Recipe) -> None:
    annotations, spec = csv["metadata"]["annotations"], csv["spec"]
    announced = annotations.get(_CONTAINER_IMAGE, "")
    unnamed = [image for name, image in recipe.images if name is None]
    managers = _managers(workloads, recipe.package, [*unnamed, announced])
    slots = list(_slots(workloads, spec))
    for _, image in recipe.images:
        _require_reference(image)
    if unnamed:
        _replace_manager(slots, managers, unnamed)
    for name, image in recipe.images:
        if name is not None:
            _replace_named(slots, name, image)

    manager = managers[0]
    current = manager.value.get("image")
    if type(current) is str and (_CONTAINER_IMAGE in annotations or current != manager.image):
        annotations[_CONTAINER_IMAGE] = current
    if related := _related_images(inputs, workloads, spec.pop("relatedImages", [])):
        spec["relatedImages"] = related


def _managers(workloads: list[Workload], package: str, hints: list[str]) -> list[_Candidate]:
    """The containers most likely to be the operator: each sign narrows them down, if it can."""
    repositories = {_repository(hint) for hint in hints} - {""}
    default_container = "kubectl.kubernetes.io/default-container"
    signs: list[Callable[[_Candidate], bool]] = [
        lambda c: _repository(c.image) in repositories,
        lambda c: c.image in hints,
        lambda c: _repository(c.image) == "controller",
        lambda c: c.name == "manager",
        lambda c: c.name == c.workload.pod_metadata["annotations"][default_container].text,
        lambda c: "rbac-proxy" not in c.name + c.image,
        lambda c: _repository(c.image).rpartition("/")[2] == package,
        lambda c: c.workload.name in (package, f"{package}-controller-manager"),
        lambda c: "operator" in c.name,
        lambda c: c.workload.name.endswith(("controller-manager", "operator")),
    ]
    found = [_Candidate(w, *container) for w in workloads for container in w.containers]
    for sign in signs:
        found = list(filter(sign, found)) or found
    return found


def _slots(workloads: list[Workload], spec: Json) -> Iterator[_Slot]:
    for workload in workloads:
        for node, container in workload.all_containers:
            name = node["name"].text
            yield _Slot(container, "image", (name, f"{workload.name}/{name}"), node["image"].text)
            for variable, value in zip(node["env"], container.get("env") or (), strict=True):
                yield _Slot(value, "value", (variable["name"].text,), variable["value"].text)
    for entry in spec.get("relatedImages", ()):
        yield _Slot(entry, "image", (), _text(entry.get("image")))


def _replace_manager(slots: list[_Slot], managers: list[_Candidate], images: list[str]) -> None:
    if len(set(images)) > 1:
        raise UsageError(
            f"more than one image was given for the operator: {', '.join(images)}",
            "say what each of the others replaces, as in --image NAME=REF",
        )
    if len({manager.image for manager in managers}) > 1:
        names = ", ".join(f"{manager.workload.name}/{manager.name}" for manager in managers)
        raise UsageError(
            f"cannot tell which container should run {images[0]}",
            f"pass --image NAME={images[0]}, where NAME is one of {names}",
        )
    for manager in managers:
        manager.value["image"] = images[0]
    _write([s for s in slots if s.repository and s.original == managers[0].image], images[0])


def _replace_named(slots: list[_Slot], name: str, image: str) -> None:
    matched = [slot for slot in slots if name and name in (*slot.names, slot.repository)]
    if not matched:
        known = {known for slot in slots for known in (*slot.names, slot.repository) if known}
        containers = sorted({s.names[0] for s in slots if s.key == "image" and s.names})
        likely = closest(name, known)
        raise UsageError(
            f"--image {name}=... matches no container, env variable or image repository",
            f"did you mean {likely}?" if likely else f"the containers are {', '.join(containers)}",
        )
    _write(matched, image)
    # The base's `relatedImages` must not go on listing an image that nothing runs any more.
    in_use = {_text(slot.holder.get(slot.key)) for slot in slots if slot.names}
    replaced = {slot.original for slot in matched} - in_use
    _write([slot for slot in slots if not slot.names and slot.original in replaced], image)


def _write(slots: list[_Slot], image: str) -> None:
    for slot in slots:
        slot.holder[slot.key] = image
        slot.holder.pop("valueFrom", None)


def _related_images(inputs: Inputs, workloads: list[Workload], written: list[Json]) -> list[Json]:
    """One entry for each image, by name. A variable overrides the base's entry of its name."""
    found = list(_related_variables(inputs, workloads))
    images_by_name = Counter(name for name, _ in {(name, image) for _, name, image in found})
    entries: dict[str, Json] = {}
    for entry in written:
        name, image = _text(entry.get("name")), _text(entry.get("image"))
        if name not in images_by_name:
            entries.setdefault(image, {**entry, "name": name})
    for owner, name, image in found:
        unique = f"{owner}-{name}" if images_by_name[name] > 1 else name
        entries.setdefault(image, {"image": image, "name": unique})
    return [entries[image] for image in sorted(entries, key=lambda i: (entries[i]["name"], i))]


def _related_variables(inputs: Inputs, workloads: list[Workload]) -> Iterator[tuple[str, str, str]]:
    """Each `RELATED_IMAGE_` variable's container, entry name and image."""
    for workload in workloads:
        alone = len(workload.all_containers) == 1
        for node, container in workload.all_containers:
            owner = workload.name if alone else f"{workload.name}-{node['name'].text}"
            for variable, value in zip(node["env"], container.get("env") or (), strict=True):
                name, image = variable["name"].text, _text(value.get("value"))
                if not name.startswith(_RELATED_PREFIX):
                    continue
                if image:
                    yield owner, name.removeprefix(_RELATED_PREFIX).lower().replace("_", "-"), image
                else:
                    inputs.warn(
                        f"{name} has no `value`, so its image is not in `relatedImages` and will "
                        "not be mirrored to disconnected clusters",
                        f"give it a literal `value`, or pass --image {name}=REF",
                        variable["name"],
                    )


def _require_reference(image: str) -> None:
    if parse_image_reference(image) is None:
        raise UsageError(
            f"`{image}` is not an image reference",
            "write it like registry.example.com/team/operator:v1.2.0, with the path in lower case",
        )


def _repository(image: str) -> str:
    reference = parse_image_reference(image)
    return reference.repository if reference else ""


def _text(value: Any) -> str:
    return value if type(value) is str else ""
