"""What the names in a table's header mean."""

import re
from typing import NamedTuple, Self

# Spellings, in lower case and without punctuation. Of several in one header, the earliest counts.
SPELLINGS = {
    "frame": "frame frameid frameno framenr framenum framenumber frameidx frameindex frames",
    "file": "filename file image imagename imagefile imagepath imgname img path",
    "target": "target targetid trackid track trackerid objectid objid instanceid identity object",
    "id": "id",
    "label": "name label classname class classid category",
    "visible": "visible isvisible visibility present exist exists",
    "absent": "absent absence lost outside outofview",
    "index": "index unnamed0",
    "angle": "angle rotation theta",
    "rotated_w": "rotatedw",
    "rotated_h": "rotatedh",
    "centre_x": "cx xc xcenter centerx xcentre centrex xmid midx",
    "centre_y": "cy yc ycenter centery ycentre centrey ymid midy",
    "left": "x left xmin minx xtl tlx xleft topleftx xtopleft xstart startx x0 x1",
    "top": "y top ymin miny ytl tly ytop toplefty ytopleft ystart starty y0 y1",
    "right": "right xmax maxx xbr brx xright bottomrightx xbottomright xend endx x2",
    "bottom": "bottom ymax maxy ybr bry ybottom bottomrighty ybottomright yend endy y2",
    "width": "w width",
    "height": "h height",
}
BOX_PREFIX = re.compile(r"^(boundingbox|bbox|box|bb|rect|roi)(?=.)")
# Corners come first: beside them, `width` and `height` are often the image's.
LAYOUTS = {
    "corners": ("left", "top", "right", "bottom"),
    "size": ("left", "top", "width", "height"),
    "centre": ("centre_x", "centre_y", "width", "height"),
}
ADVICE = "name them x,y,w,h or xmin,ymin,xmax,ymax or cx,cy,w,h"


class Columns(NamedTuple):
    names: list[str]
    layout: str  # one of LAYOUTS, or "polygon"
    region: list[int]  # the positions of the layout's numbers
    roles: dict[str, int]  # the position of each of SPELLINGS that the header has

    @classmethod
    def named(cls, header: list[str]) -> Self | None:
        """None unless the names describe a region."""
        names = plain_names(header)
        roles = _roles(names)
        if points := _points(names):
            layout, region = "polygon", points
        elif layout := next((key for key in LAYOUTS if set(LAYOUTS[key]) <= set(roles)), ""):
            region = [roles[role] for role in LAYOUTS[layout]]
        else:
            return None
        for position in (*region, *(roles[role] for role in ("frame", "target") if role in roles)):
            if names.count(names[position]) > 1:
                raise ValueError(f"two columns are called {header[position]!r}")
        for text, name in zip(header, names, strict=True):
            is_other = re.search("width|height|rate|key|count", name)
            if "frame" in name and "frame" not in roles and not is_other:
                raise ValueError(f"if the column {text!r} holds frame numbers, call it `frame`")
        return cls(names, layout, region, roles)


def plain_names(header: list[str]) -> list[str]:
    """Without case, punctuation, a unit or a prefix such as "bbox_"."""
    cut = (re.sub(r"\s*[(\[].*|[\s_](px|pixels?|norm)$", "", name.lower()) for name in header)
    return [re.sub(r"[\W_]", "", name) for name in cut]


def coordinate_count(header: list[str]) -> int:
    """How many of the names are those of coordinates."""
    return len(set(_roles(plain_names(header))) & set().union(*LAYOUTS.values()))


def _roles(names: list[str]) -> dict[str, int]:
    positions = {name: index for index, name in enumerate(names)}
    boxed = {BOX_PREFIX.sub("", name): positions[name] for name in names if BOX_PREFIX.match(name)}
    if {"x0", "x1"} <= set(names):
        positions |= {"x2": positions["x1"], "y2": positions.get("y1", positions["x1"])}
    roles = {"index": 0} if names[:1] == [""] else {}  # pandas and R leave theirs unnamed
    for known in (positions, boxed):  # `bbox_width` is the box's, though there is a `width` too
        for role, spellings in SPELLINGS.items():
            if found := [known[name] for name in spellings.split() if name in known]:
                roles[role] = found[0]
    return roles


def _points(names: list[str]) -> list[int]:
    """The positions of x1, y1, x2, ..., if there are more than two points."""
    positions: list[int] = []
    point = 0 if "x0" in names else 1
    while {f"x{point}", f"y{point}"} <= set(names):
        positions += names.index(f"x{point}"), names.index(f"y{point}")
        point += 1
    return positions if len(positions) > 4 else []
