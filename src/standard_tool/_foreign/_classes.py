"""Tables of frameworks' classes, by name: those that they inject, and those that hold media."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar, get_origin

_Entry = TypeVar("_Entry")


def look_up(table: Mapping[str, _Entry], cls: type) -> _Entry | None:
    """Find the entry for a class or its nearest base, under the key `package.ClassName`.

    Only the top package counts, since frameworks move classes between their private modules.
    """
    for base in cls.__mro__:
        package = str(base.__module__).partition(".")[0]
        if (entry := table.get(f"{package}.{base.__name__}")) is not None:
            return entry
    return None


# A framework fills in parameters of these classes itself, so a model must never be offered them.
_CLASSES = {
    "OpenAI Agents": ["agents.RunContextWrapper"],
    "pydantic-ai": ["pydantic_ai.RunContext"],
    "LangChain": [
        "langchain_core.InjectedToolArg",
        "langchain_core.RunnableConfig",
        "langchain_core.BaseRunManager",
        "langchain_core.BaseCallbackManager",
        "langchain_core.BaseCallbackHandler",
        "langchain_core._DirectlyInjectedToolArg",
        "langgraph.ToolRuntime",
        "langgraph.Runtime",
        "langgraph.BaseStore",
    ],
    "Genkit": ["genkit.ActionRunContext"],
    "FastMCP": [
        "fastmcp.Context",
        "fastmcp.ProgressLike",
        # The base of `Depends(...)`, `CurrentContext()`, `Progress()` and their kin.
        "uncalled_for.Dependency",
    ],
    "the MCP SDK": ["mcp.Context", "mcp.ServerRequestContext", "mcp.Resolve"],
    "FastAPI": ["fastapi.Depends"],
}
_FRAMEWORKS = {name: framework for framework, names in _CLASSES.items() for name in names}


def injected_by(thing: object) -> str | None:
    """Name the framework that would inject a parameter, given one part of its declaration.

    A part is a class, a generic alias such as `RunContext[Deps]`, one `Annotated` marker or the
    parameter's default. Unions, `Annotated` and type aliases are the caller's to take apart.
    """
    thing = get_origin(thing) or thing
    return look_up(_FRAMEWORKS, thing if isinstance(thing, type) else type(thing))


MediaFields = tuple[bytes, str, str | None]
"""The data, the media type and the name of an image, a sound or a file. No URL is ever fetched."""

_UNKNOWN_TYPE = "application/octet-stream"


@lru_cache(maxsize=1024)
def is_media_class(cls: type) -> bool:
    """Whether instances may hold media. `media_fields` tells whether a given one does."""
    return look_up(_READERS, cls) is not None


def media_fields(value: object) -> MediaFields | None:
    """Read a framework's media object. None for a link, an uploaded file's id, or anything else.

    Raises:
        OSError: The object names a file that cannot be read.
        ValueError: Its base64 is broken.
    """
    read = look_up(_READERS, type(value))
    return read(value) if read else None


def block_fields(block: Mapping[str, Any]) -> MediaFields | None:
    """Read one of LangChain's content blocks, like `media_fields`.

    They are plain dicts, in LangChain's own forms or in Anthropic's or OpenAI's.
    """
    kind = block.get("type")
    if kind == "image_url":
        image = block.get("image_url")
        return _data_url(image.get("url") if isinstance(image, Mapping) else image)
    if kind not in ("image", "audio", "video", "file", "text-plain", "document"):
        return None
    match block:
        case {"source": {"type": "base64", "data": str(data), "media_type": str(media_type)}}:
            return _base64(data, media_type)
        case {"file": {"file_data": url, **file}}:
            name: Any = file.get("filename")
            return _data_url(url, name=name)
    extras = block.get("extras")
    name = block.get("filename") or (extras.get("filename") if isinstance(extras, dict) else None)
    encoded = block.get("data" if block.get("source_type") == "base64" else "base64")
    if isinstance(encoded, str):
        return _base64(encoded, block.get("mime_type"), name)
    return _data_url(block.get("url"), name=name)


def _base64(encoded: str, media_type: str | None, name: str | None = None) -> MediaFields:
    # These imports wait for their first use, to keep `import standard_tool` quick.
    from base64 import b64decode
    from mimetypes import guess_type

    return b64decode(encoded), media_type or guess_type(name or "")[0] or _UNKNOWN_TYPE, name


def _data_url(
    url: object, media_type: str | None = None, name: str | None = None
) -> MediaFields | None:
    from urllib.parse import unquote_to_bytes

    if not isinstance(url, str) or not url.startswith("data:"):
        return None
    header, _, body = url.removeprefix("data:").partition(",")
    media_type = media_type or header.partition(";")[0]
    if header.endswith(";base64"):
        return _base64(body, media_type, name)
    return unquote_to_bytes(body), media_type or "text/plain", name


def _mcp_block(block: Any, name: str | None = None) -> MediaFields:
    return _base64(block.data, block.mime_type, name)


def _mcp_resource(resource: Any) -> MediaFields:
    from urllib.parse import unquote

    name = unquote(str(resource.uri).rpartition("/")[2]) or None
    if hasattr(resource, "blob"):
        return _base64(resource.blob, resource.mime_type, name)
    return resource.text.encode(), resource.mime_type or "text/plain", name


def _mcp_image(image: Any) -> MediaFields:
    return _mcp_block(image.to_image_content(), image.path and image.path.name)


def _mcp_audio(audio: Any) -> MediaFields:
    return _mcp_block(audio.to_audio_content(), audio.path and audio.path.name)


def _fastmcp_file(file: Any) -> MediaFields:
    # The resource holds a text file decoded, which may not give the same bytes back.
    _, media_type, name = _mcp_resource(file.to_resource_content().resource)
    return file.path.read_bytes() if file.path else file.data, media_type, name


def _pydantic_ai_binary(content: Any) -> MediaFields:
    # Unless its author gave one, `identifier` is a hash of the data.
    unnamed = type(content)(content.data, media_type=content.media_type)
    name = None if content.identifier == unnamed.identifier else content.identifier
    return content.data, content.media_type, name


def _agents_file(file: Any) -> MediaFields | None:
    inline = _data_url(file.file_data or file.file_url, name=file.filename)
    return inline or (_base64(file.file_data, None, file.filename) if file.file_data else None)


def _genkit_media(media: Any) -> MediaFields | None:
    return None if media is None else _data_url(media.url, media.content_type)


_READERS: dict[str, Callable[[Any], MediaFields | None]] = {
    "mcp_types.ImageContent": _mcp_block,
    "mcp_types.AudioContent": _mcp_block,
    "mcp_types.EmbeddedResource": lambda block: _mcp_resource(block.resource),
    "mcp.Image": _mcp_image,
    "mcp.Audio": _mcp_audio,
    "fastmcp.Image": _mcp_image,
    "fastmcp.Audio": _mcp_audio,
    "fastmcp.File": _fastmcp_file,
    "pydantic_ai.BinaryContent": _pydantic_ai_binary,
    "pydantic_ai.FileUrl": lambda file: _data_url(file.url),
    "agents.ToolOutputImage": lambda image: _data_url(image.image_url),
    "agents.ToolOutputFileContent": _agents_file,
    "genkit.Media": _genkit_media,
    "genkit.Part": lambda part: _genkit_media(part.media),
}
