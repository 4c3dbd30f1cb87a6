"""The reference that a bundle directory will have once it is pushed."""

import re

from olmtool.bundle.model import Bundle
from olmtool.core.errors import InputError, UsageError
from olmtool.core.image_reference import parse_image_reference
from olmtool.core.location import Location

_FIELD = re.compile(r"\{\{\s*\.(Package|Name|Version)\s*\}\}")


class ImageTemplate:
    """Such as `example.com/{{.Package}}:v{{.Version}}`: the fields of a Go template, no more."""

    def __init__(self, text: str) -> None:
        if re.search(r"[{}]", _FIELD.sub("", text)):
            raise UsageError(
                f"cannot fill in the image reference template `{text}`",
                "use only {{.Package}}, {{.Name}} and {{.Version}}, "
                "as in 'example.com/{{.Package}}:v{{.Version}}'",
            )
        self.text = text

    def reference(self, bundle: Bundle) -> str:
        """Empty if the template is, or if the bundle lacks what rendering will ask for anyway."""
        version = bundle.csv.spec["version"].text if bundle.csv else ""
        fields = {"Package": bundle.package, "Name": bundle.name, "Version": version}
        if not (self.text and all(fields.values())):
            return ""
        image = _FIELD.sub(lambda field: fields[field[1]], self.text)
        if parse_image_reference(image) is None:
            raise InputError(
                f"{bundle.name} would be the image `{image}`, which is not a valid reference",
                "a repository is lower case; a tag holds only letters, digits, `_`, `.` and `-`",
                Location(bundle.path),
            )
        return image
