"""What the landmark model's points and scores mean. Right and left are the actor's."""

import numpy as np

from ..arrays import Bools

MESH_COUNT, POINT_COUNT = 468, 478  # the rest are the irises


def _points(numbers: str) -> np.ndarray:
    return np.array(numbers.split(), int)


# As roto curves run: from the corner on the right, along the upper edge first.
LOOPS = {
    "lips_outer": _points("61 185 40 39 37 0 267 269 270 409 291 375 321 405 314 17 84 181 91 146"),
    "lips_inner": _points("78 191 80 81 82 13 312 311 310 415 308 324 318 402 317 14 87 178 88 95"),
    "eye.L": _points("362 398 384 385 386 387 388 466 263 249 390 373 374 380 381 382"),
    "eye.R": _points("33 246 161 160 159 158 157 173 133 155 154 153 145 144 163 7"),
}
IRISES = {"eye.L": _points("473 474 475 476 477"), "eye.R": _points("468 469 470 471 472")}  # the centre first
BROWS = _points("70 63 105 66 107 46 53 52 65 55 300 293 334 296 336 276 283 282 295 285")
CHIN = _points("149 176 148 152 377 400 378 140 171 175 396 369 32 208 199 428 262")
NOSE = _points("1 2 4 98 327 64 294 48 278 97 326 129 358")
OVAL = _points(
    "10 338 297 332 284 251 389 356 454 323 361 288 397 365 379 378 400 377 152 148 176 149 150 136 172 58 132 93 "
    "234 127 162 21 54 103 67 109"
)
# What no expression moves: the ridge of the nose, the corners of the eyes, the temples and the top of the forehead.
RIGID = _points("4 5 195 197 6 168 122 351 196 419 33 133 263 362 243 463 130 359 127 356 162 389 234 454 10 109 338")
# Those of our feature points that the model marks too.
FEATURES = {
    "nasion": 168,
    "nose_tip": 4,
    "upper_lip": 0,
    "lower_lip": 17,
    "chin": 175,
    **{
        name + side: point
        for name, points in {
            "eye_inner": (133, 362),
            "eye_outer": (33, 263),
            "lid_upper": (159, 386),
            "lid_lower": (145, 374),
            "mouth_corner": (61, 291),
            "nose_wing": (64, 294),
            "brow_inner": (55, 285),
            "brow_outer": (46, 276),
        }.items()
        for side, point in zip((".R", ".L"), points)
    },
}

# The scores are made from these points alone.
SCORED = np.unique(np.r_[*LOOPS.values(), *IRISES.values(), BROWS, OVAL, _points("1 4 5 6 8 168 195 197")])
_SIDED = (
    "browDown browOuterUp cheekSquint eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp eyeSquint eyeWide jaw mouth "
    "mouthDimple mouthFrown mouthLowerDown mouthPress mouthSmile mouthStretch mouthUpperUp noseSneer"
)
_CENTRAL = (
    "browInnerUp cheekPuff jawForward jawOpen mouthClose mouthFunnel mouthPucker mouthRollLower mouthRollUpper "
    "mouthShrugLower mouthShrugUpper"
)
# ARKit's names, but for the tongue. The model gives one more score, before these, that means nothing.
SCORE_NAMES = tuple(sorted(_CENTRAL.split() + [name + side for name in _SIDED.split() for side in ("Left", "Right")]))


def scores_named(*starts: str) -> Bools:
    """Those whose names begin with any of these, (51,)."""
    return np.array([name.startswith(starts) for name in SCORE_NAMES])


UPPER_SCORES = scores_named("eye", "brow")
