"""`init`: a commented study file to start from."""

from importlib import resources
from pathlib import Path

from simkit.errors import InputError, unknown


def init(kind: str, output: str | Path | None = None, paradigm: str | None = None) -> Path:
    """Write the file, by default as `<kind>.toml`, and return its path."""
    folder = resources.files("simkit.study") / "templates"
    known = sorted(file.name.removesuffix(".toml").split(".") for file in folder.iterdir())
    paradigms = [own for name, own in known if name == kind]
    if not paradigms:
        raise unknown("kind of study", kind, dict.fromkeys(name for name, _ in known))
    if paradigm not in (None, *paradigms):
        raise InputError(f"There is no {kind} study of the {paradigm} paradigm.")
    path = Path(output or f"{kind}.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write((folder / f"{kind}.{paradigm or paradigms[-1]}.toml").read_bytes())
    except FileExistsError:
        raise InputError(f"{path} exists. Move it, or choose another name with -o.") from None
    return path
