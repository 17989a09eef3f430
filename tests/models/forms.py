"""Rewrites a model file into the other forms in which people have them."""

import zipfile
from unittest import mock


def records(model):
    """The contents of a zip archive, by path."""
    with zipfile.ZipFile(model) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_zip(contents, path, compression=zipfile.ZIP_DEFLATED, level=None):
    with zipfile.ZipFile(path, "w", compression, compresslevel=level) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return path


def deflated(model, path, level=None):
    return write_zip(records(model), path, level=level)


class Stream:
    """A file without seek, which makes zipfile put each record's sizes after its data."""

    def __init__(self, file):
        self.write, self.flush = file.write, file.flush


def by_finder(contents, path):
    """As macOS compresses files: streamed, with folders, resource forks and a .DS_Store."""
    litter = {".DS_Store": b"\0\0\0\1Bud1"}
    for name in contents:
        folder, slash, base = name.rpartition("/")
        litter[f"__MACOSX/{folder}{slash}._{base}"] = b"\0\5\x16\7"
        litter[f"{folder or '__MACOSX'}/"] = b""
    with path.open("wb") as file:
        write_zip(litter | contents, Stream(file))
    return path


def below(folder, model):
    """The records, with this in place of their top folder."""
    return {folder + name.partition("/")[2]: data for name, data in records(model).items()}


def zip64(model, path, compression=zipfile.ZIP_STORED):
    """Every size and offset is in a zip64 field, as some tools write them whatever the size."""
    contents = records(model)
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 0):
        return write_zip(contents, path, compression)


def with_operator_version(model, path, version):
    contents = {name: b"%d\n" % version if name.endswith("/version") else data for name, data in records(model).items()}
    return write_zip(contents, path, zipfile.ZIP_STORED)


# Each rewrites (model, path), and needs this build feature.
ARCHIVES = {
    "deflated": (deflated, "deflate"),
    "deflated with stored blocks": (lambda model, path: deflated(model, path, level=0), "deflate"),
    "its folder, by macOS": (lambda model, path: by_finder(records(model), path), "deflate"),
    "its folder's contents, by macOS": (lambda model, path: by_finder(below("", model), path), "deflate"),
    "the file itself, by macOS": (lambda model, path: by_finder({model.name: model.read_bytes()}, path), "deflate"),
    "two folders deep": (lambda model, path: write_zip(below("a/b/", model), path, zipfile.ZIP_STORED), "deflate"),
    "zip64": (zip64, "zip64"),
    "zip64, deflated": (lambda model, path: zip64(model, path, zipfile.ZIP_DEFLATED), "deflate"),
}
