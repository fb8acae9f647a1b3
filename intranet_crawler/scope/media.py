"""Files that hold no text for us: images, sound, video, archives and installers."""

import re

_EXTENSIONS = {
    "an image": "jpg jpeg png gif bmp ico svg svgz webp avif heic tif tiff psd eps wmf emf dwg",
    "a sound file": "mp3 wav wma ogg oga opus flac aac m4a mid midi amr",
    "a video": "mp4 m4v mov avi wmv flv mkv webm mpg mpeg rm rmvb 3gp swf vob asf",
    "an archive": "zip rar 7z tar gz tgz bz2 tbz2 xz txz zst cab",
    "an installer or disk image": "exe msi msu dll dmg pkg deb rpm apk ipa jar war whl iso img vmdk vhd vhdx ova qcow2",
    "a font": "ttf otf woff woff2 eot",
}
_KINDS = {extension: kind for kind, extensions in _EXTENSIONS.items() for extension in extensions.split()}
# IIS runs .exe and .dll files. One that is told more than a version, or stands among scripts, serves pages.
_PROGRAM = re.compile(r"/(?:cgi[\w-]*|scripts|isapi)/[^/?]*$|\?(?!(?:(?:v|ver|version|t|_)=)?[\d.]*$)", re.I)
_MEDIA_TYPES = (
    "image/",
    "audio/",
    "video/",
    "font/",
    "multipart/x-mixed-replace",
    "text/event-stream",
    "text/css",
    "text/javascript",
    "application/javascript",
    "application/x-javascript",
    "application/x-msi",
    "application/x-msdos-program",
    "application/x-iso9660-image",
    "application/x-apple-diskimage",
    "application/vnd.android.package-archive",
    "application/vnd.debian.binary-package",
)


def media_by_name(path: str) -> str | None:
    """What kind of media a path names, in words."""
    name = path.partition("?")[0].rpartition("/")[2].lower()
    if ":" in name or "%3a" in name:  # a wiki's page about a file, such as File:Map.png
        return None
    _, dot, extension = name.rpartition(".")
    if extension in ("exe", "dll") and _PROGRAM.search(path):
        return None
    return _KINDS.get(extension) if dot else None


def is_media_type(content_type: str) -> bool:
    return content_type.lower().startswith(_MEDIA_TYPES)
