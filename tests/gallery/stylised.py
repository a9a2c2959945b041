"""Stylised faces as arrays, in metres. Those made from a head keep its keys; all lie in the canonical frame."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from core.face import variants
from muscle_rig.core.face.survey import Role
from muscle_rig.core.geometry.parallel_rays import first_hits
from muscle_rig.core.geometry.ramps import smoothstep
from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.geometry.winding import border_sides

MIRROR = np.array([-1, 1, 1])


def named(points, triangles, keys):
    face = variants.keyed_mesh(np.asarray(points), triangles, np.array([*keys.values()]))
    return replace(face, key_names=tuple(keys))


def keys_of(face):
    return dict(zip(face.key_names, variants.dense_keys(face)))


def warped(face, warp):
    return replace(variants.warped(face, warp), key_names=face.key_names)


def head_of(survey):
    """The head and neck, and the role and the lining of its vertices."""
    face = replace(survey.face, skin_weights=csr_array((len(survey.roles), 0)), bone_names=())
    kept = (face.neutral[:, 2] > -170) & (survey.roles != Role.OTHER)
    used = np.unique(face.triangles[kept[face.triangles].all(1)])
    return warped(variants.cut(face, kept), lambda points: points / 1000), survey.roles[used], survey.lining[used]


def with_piece(face, points, triangles, keys=None):
    """keys: its displacements by name; the face gets those that it lacks."""
    whole, own = variants.joined(face, points, len(face.neutral) + np.asarray(triangles)), len(face.neutral)
    every = keys_of(whole)
    for name, moves in (keys or {}).items():
        every.setdefault(name, np.zeros_like(whole.neutral))[own:] = moves
    return named(whole.neutral, whole.triangles, every)


def disc(x, z, half_width, half_height):
    """Points in the front view, (25, 2), and triangles."""
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = np.c_[half_width * np.cos(angles), half_height * np.sin(angles)]
    a, b = np.arange(12), np.roll(np.arange(12), -1)
    triangles = np.r_[np.c_[0 * a, a + 1, b + 1], np.c_[a + 1, a + 13, b + 13], np.c_[a + 1, b + 13, b + 1]]
    return np.r_[[(0, 0)], ring / 2, ring] + (x, z), triangles


def laid(skin, flat, lift=0.0008):
    return np.c_[flat[:, 0], first_hits(skin, flat)[2].clip(max=0.06) - lift, flat[:, 1]]


def with_cards(face, skin, shape, keys, lift=0.0008, hidden_until=None):
    """A card on each side, or one on the midline. keys: by name, what each does to its points in the front view."""
    flat, triangles = disc(*shape)
    for side in (1, -1) if shape[0] else (1,):
        rest = shown = laid(skin, flat * (side, 1), lift)
        moves = {name: laid(skin, change(flat) * (side, 1), lift) - shown for name, change in keys.items()}
        if hidden_until:
            rest = shown * (0.5, 1, 1) + (0, 0.03, 0)
            moves[hidden_until] = shown - rest
        face = with_piece(face, rest, triangles[:, ::side], moves)
    return face


def squashed(level, share):
    return lambda flat: np.c_[flat[:, 0], level + share * (flat[:, 1] - level)]


def shifted(x, z):
    return lambda flat: flat + np.array([x, z])


def _swelling(points, centre, gains, reach):
    offsets = points - centre
    return offsets * gains * np.exp(-np.square(offsets / reach).sum(1, keepdims=True))


def anime_warp(points):
    """Huge eyes, next to no nose, a tiny mouth close under it, a short pointed chin and a tall skull."""
    x, y, z = points.T
    nose = np.exp(-np.square(x / 0.024) - ((z + 0.028) / 0.024) ** 4) * (-0.012 - y).clip(0)
    lips = np.exp(-np.square(x / 0.03) - np.square((z + 0.068) / 0.016)) * (-0.02 - y).clip(0)
    points = points + np.outer(0.85 * nose + 0.6 * lips, (0, 1, 0))
    eye = np.array([0.032, 0, 0])
    points = points + sum(_swelling(points, eye * side, (0.7, 0, 1.9), (0.028, 0.05, 0.02)) for side in (1, MIRROR))
    points = points + _swelling(points, (0, -0.02, -0.068), (-0.5, 0, -0.3), 0.04)
    x, y, z = points.T
    below = smoothstep(z, -0.02, -0.13)
    return np.c_[
        x * (1.15 - 0.45 * below), y, np.interp(z, (-0.3, -0.11, -0.03, 0.03, 0.2), (-0.25, -0.082, -0.03, 0.03, 0.25))
    ]


def anime(survey):
    """As VRoid makes them: a mask with holes for the eyes, a bowl and an iris in each, cards, and Japanese keys."""
    face, roles, lining = head_of(survey)
    in_socket = lining & (face.neutral[:, 2] > -0.03)
    kept = ~in_socket & ~np.isin(roles, (Role.LEFT_EYE, Role.RIGHT_EYE, Role.HAIR)) & (face.neutral[:, 1] < 0.095)
    face = warped(variants.cut(face, kept), anime_warp)
    skin, keys = Surface(face.neutral, face.triangles), keys_of(face)

    def total(*stems):
        return sum(moves for name, moves in keys.items() if name.startswith(stems))

    keys = {
        "あ": 0.5 * total("jawOpen"),
        "い": 0.1 * total("jawOpen") + 0.6 * total("mouthSmile"),
        "う": total("mouthPucker"),
        "お": 0.3 * total("jawOpen") + total("mouthFunnel"),
        "にやり": total("mouthSmile"),
        "まばたき": total("eyeBlink"),
        "ウィンク": total("eyeBlinkLeft", "eyeBlink_L"),
        "ウィンク右": total("eyeBlinkRight", "eyeBlink_R"),
    }
    face = named(face.neutral, face.triangles, keys)
    for side in (1, MIRROR):
        for half_sizes, depth, bulge in ((0.026, 0.022), 0.008, 0.006), ((0.01, 0.013), 0.006, 0):
            flat, triangles = disc(0.038, 0, *half_sizes)
            offsets = (flat - flat[0]) / half_sizes
            y = depth + bulge * (1 - np.square(offsets).sum(1)) + 0.25 * (flat[:, 0] - 0.038)
            face = with_piece(face, np.c_[flat[:, 0], y, flat[:, 1]] * side, triangles)
    brow = {"まばたき": shifted(0, -0.004), "困る": shifted(-0.003, 0.006), "怒り": shifted(-0.002, -0.005)}
    face = with_cards(face, skin, (0.036, 0.04, 0.018, 0.002), brow)
    face = with_cards(face, skin, (0.042, -0.034, 0.012, 0.005), {}, hidden_until="照れ")
    return with_cards(face, skin, (0.03, -0.04, 0.003, 0.008), {}, 0.002, hidden_until="涙")


def card_eyed(survey):
    """Real lips, but no holes for the eyes: they and the brows are cards."""
    face, roles, lining = head_of(survey)
    face = variants.cut(face, ~(lining & (face.neutral[:, 2] > -0.03)) & (roles < Role.RIGHT_EYE))
    keys = {name: moves for name, moves in keys_of(face).items() if not name.startswith(("eye", "brow"))}
    face = named(face.neutral, face.triangles, keys)
    border = border_sides(face.triangles)
    for side in (1, -1):
        edges = border[np.linalg.norm(face.neutral[border[:, 0]] - (0.032 * side, 0, 0), axis=1) < 0.024]
        middle = face.neutral[edges[:, 0]].mean(0, keepdims=True) - (0, 0.003, 0)
        face = variants.joined(face, middle, np.c_[edges[:, ::-1], np.full(len(edges), len(face.neutral))])
    skin = Surface(face.neutral, face.triangles)
    looks = {"Key A": squashed(-0.002, 0.08), "Key B": shifted(0.003, 0), "Key C": squashed(0, 1.2)}
    face = with_cards(face, skin, (0.033, 0, 0.012, 0.012), looks, 0.002)
    return with_cards(face, skin, (0.033, 0.026, 0.016, 0.002), {"Key D": shifted(0, 0.006)})


def _ball(rows, columns, squareness=1.0):
    up, around = np.meshgrid(
        np.linspace(0.05, np.pi - 0.05, rows), np.arange(columns) * 2 * np.pi / columns, indexing="ij"
    )
    ways = np.stack([np.sin(up) * np.sin(around), -np.sin(up) * np.cos(around), np.cos(up)], -1).reshape(-1, 3)
    here = np.arange(rows * columns).reshape(rows, columns)
    beside = np.roll(here, -1, 1)
    triangles = np.stack([here[:-1], here[1:], beside[1:], here[:-1], beside[1:], beside[:-1]], -1).reshape(-1, 3)
    return Surface(np.sign(ways) * np.abs(ways) ** squareness * (0.09, 0.085, 0.1) + (0, 0.075, -0.005), triangles)


def chibi(rows=10, columns=14):
    """A plain ball that no key moves, with cards for eyes, brows and mouth."""
    skin = _ball(rows, columns)
    face = named(skin.vertices, skin.triangles, {"0": 0 * skin.vertices})
    eyes = {"0": squashed(-0.004, 0.06), "1": shifted(0.004, 0), "2": shifted(0, 0.004), "3": squashed(0, 1.2)}
    face = with_cards(face, skin, (0.034, 0, 0.013, 0.019), eyes, 0.002)
    face = with_cards(face, skin, (0.034, 0.032, 0.015, 0.002), {"4": shifted(0, 0.008)}, 0.002)
    mouth = {"5": squashed(-0.049, 7), "6": squashed(-0.05, 3), "7": lambda flat: flat * (1.6, 1)}
    return with_cards(face, skin, (0, -0.05, 0.012, 0.0012), mouth, 0.002)


def robot():
    """A box with two lamps and two plates for brows, which its three keys move. It has no mouth."""
    skin = _ball(16, 24, 0.3)
    face = named(skin.vertices, skin.triangles, {"Angry": 0 * skin.vertices})
    moods = {"Angry": squashed(0, 0.7), "Surprised": squashed(0, 1.3), "Sad": shifted(0, -0.004)}
    face = with_cards(face, skin, (0.04, 0, 0.02, 0.02), moods, 0.002)
    return with_cards(face, skin, (0.04, 0.036, 0.022, 0.004), moods, 0.002)


def muzzled(survey, length=0.055):
    """An animal's: nose and mouth far ahead of the eyes, and the mouth running back along the sides."""

    def warp(points):
        x, y, z = points.T
        out = np.exp(-np.square(x / 0.042) - ((z + 0.06) / 0.045) ** 4) * smoothstep(y, 0.07, -0.01)
        return np.c_[x * (1 + 0.35 * out + 0.1), y - length * out, z + 0.25 * out * (-0.06 - z)]

    return warped(head_of(survey)[0], warp)


def toon(survey):
    """Broad and short, with doubled eyes and a mouth half as wide again."""
    eyes = variants.stylising((0.0315, 0.0085, 0.0005), np.array([0, -0.024, -0.0675]))
    wide = lambda points: points + _swelling(points, (0, -0.02, -0.068), (1.1, 0, 0.3), 0.045)  # noqa: E731
    return warped(head_of(survey)[0], lambda points: wide(eyes(points)) * (1.25, 1, 0.85))


def coarse(survey, vertices=500):
    face = head_of(survey)[0]
    return replace(variants.decimated(face, vertices), key_names=face.key_names)


def big_toothed(survey):
    """The teeth and gums are so large that they nearly reach the cheeks, and an open jaw draws those in."""
    face, roles, _ = head_of(survey)
    teeth = np.isin(roles, (Role.UPPER_TEETH, Role.LOWER_TEETH))[:, None]
    return warped(face, lambda points: np.where(teeth, points * (1.55, 1, 1), points))


def with_wild_keys(survey):
    """With keys that no flesh could make: the head shrunk away, the nose pulled out, and the face turned flat."""
    face, roles, _ = head_of(survey)
    _, y, z = face.neutral.T
    nose = np.exp(-np.square(np.linalg.norm(face.neutral - (0, -0.042, -0.031), axis=1) / 0.012)) * (roles == Role.SKIN)
    wild = {"hide": -0.97 * face.neutral, "lie": np.outer(nose, (0, -0.12, 0))}
    flat = np.outer((0.01 - y).clip(0) * (z > -0.13), (0, 0.97, 0))
    return named(face.neutral, face.triangles, keys_of(face) | wild | {"pancake": flat})


def nameless(face):
    return replace(face, key_names=tuple(f"target_{number}" for number in range(len(face.key_names))))
