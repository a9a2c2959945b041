"""The renderer's compiled loops. In all derivatives the D parameters come last, so that the inner loops vectorise."""

import numpy as np
from numba import njit

from ...arrays import Floats, Ints


@njit(cache=True)
def rasterise(points: Floats, depths: Floats, triangles: Ints, width: int, height: int) -> tuple[Ints, Floats, Floats]:
    """At each pixel's centre: the nearest triangle or -1, (H, W), its barycentrics in the picture, and its depth."""
    seen, barycentric = np.full((height, width), -1), np.zeros((height, width, 3))
    nearest = np.full((height, width), np.inf)
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        ax, ay, bx, by, cx, cy = points[a, 0], points[a, 1], points[b, 0], points[b, 1], points[c, 0], points[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        left, right = max(min(ax, bx, cx), 0.0), min(max(ax, bx, cx), width)
        top, bottom = max(min(ay, by, cy), 0.0), min(max(ay, by, cy), height)
        if not (abs(area) > 1e-12 and left < right and top < bottom and min(depths[a], depths[b], depths[c]) > 0):
            continue
        for row in range(int(top + 0.5), int(bottom + 0.5)):
            for column in range(int(left + 0.5), int(right + 0.5)):
                x, y = column + 0.5 - ax, row + 0.5 - ay
                v, w = (x * (cy - ay) - (cx - ax) * y) / area, ((bx - ax) * y - x * (by - ay)) / area
                u = 1 - v - w
                if min(u, v, w) < -1e-9:
                    continue
                depth = 1 / (u / depths[a] + v / depths[b] + w / depths[c])
                if depth < nearest[row, column]:
                    seen[row, column], nearest[row, column] = triangle, depth
                    barycentric[row, column, 0], barycentric[row, column, 1], barycentric[row, column, 2] = u, v, w
    return seen, barycentric, nearest


@njit(cache=True, fastmath=True)
def interpolate(seen: Ints, barycentric: Floats, triangles: Ints, values: Floats) -> Floats:
    """Values on the vertices, (N, C), at the pixels, (H, W, C); 0 where there is no triangle."""
    image = np.zeros((*seen.shape, values.shape[1]), np.float32)
    for row in range(seen.shape[0]):
        for column in range(seen.shape[1]):
            if seen[row, column] >= 0:
                for corner in range(3):
                    vertex, share = triangles[seen[row, column], corner], barycentric[row, column, corner]
                    for channel in range(values.shape[1]):
                        image[row, column, channel] += share * values[vertex, channel]
    return image


@njit(cache=True, fastmath=True)
def look_up(seen: Ints, barycentric: Floats, triangles: Ints, points: Floats, spots: Floats, texture: Floats) -> Floats:
    """A texture at the pixels, and its derivatives across and down the picture, (H, W, 3).

    points, spots: (N, 2), where the vertices lie in the picture and in the texture.
    """
    result = np.zeros((*seen.shape, 3), np.float32)
    for row in range(seen.shape[0]):
        for column in range(seen.shape[1]):
            if seen[row, column] < 0:
                continue
            (a, b, c), (_, v, w) = triangles[seen[row, column]], barycentric[row, column]
            bs, bt = spots[b, 0] - spots[a, 0], spots[b, 1] - spots[a, 1]
            cs, ct = spots[c, 0] - spots[a, 0], spots[c, 1] - spots[a, 1]
            value, by_s, by_t = _bilinear(texture, spots[a, 0] + v * bs + w * cs, spots[a, 1] + v * bt + w * ct)
            across, down = _gradient(points, a, b, c, by_s * bs + by_t * bt, by_s * cs + by_t * ct)
            result[row, column, 0], result[row, column, 1], result[row, column, 2] = value, across, down
    return result


@njit(cache=True, fastmath=True)
def _bilinear(texture: Floats, s: float, t: float) -> tuple[float, float, float]:
    """The value and its two derivatives; 1 beyond the texture."""
    if not (0.5 <= s < texture.shape[1] - 0.5 and 0.5 <= t < texture.shape[0] - 0.5):
        return 1.0, 0.0, 0.0
    column, row = int(s - 0.5), int(t - 0.5)
    x, y = s - 0.5 - column, t - 0.5 - row
    upper, lower = (
        (texture[row, column + 1] - texture[row, column]),
        (texture[row + 1, column + 1] - texture[row + 1, column]),
    )
    above, below = texture[row, column] + x * upper, texture[row + 1, column] + x * lower
    return above + y * (below - above), upper + y * (lower - upper), below - above


@njit(cache=True, fastmath=True)
def _gradient(points: Floats, a: int, b: int, c: int, to_b: float, to_c: float) -> tuple[float, float]:
    """Across and down the picture, of what rises by these amounts along two edges of a triangle."""
    bx, by = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    cx, cy = points[c, 0] - points[a, 0], points[c, 1] - points[a, 1]
    area = bx * cy - cx * by
    return (to_b * cy - to_c * by) / area, (to_c * bx - to_b * cx) / area


@njit(cache=True, fastmath=True)
def shade_derivatives(positions: Floats, triangles: Ints, by_sums: Floats, derivatives: Floats) -> Floats:
    """Each vertex's shade by the parameters, (N, D), from it by its normal sum, (N, 3), and derivatives, (N, 3, D)."""
    result = np.zeros((len(positions), derivatives.shape[2]), np.float32)
    for triangle in range(len(triangles)):
        for corner in range(3):
            moving = triangles[triangle, corner]
            b, c = triangles[triangle, (corner + 1) % 3], triangles[triangle, (corner + 2) % 3]
            ex, ey = positions[b, 0] - positions[c, 0], positions[b, 1] - positions[c, 1]
            ez = positions[b, 2] - positions[c, 2]
            sx, sy, sz = derivatives[moving, 0], derivatives[moving, 1], derivatives[moving, 2]
            for shaded in moving, b, c:
                gx, gy, gz = by_sums[shaded, 0], by_sums[shaded, 1], by_sums[shaded, 2]
                x, y, z = np.float32(ey * gz - ez * gy), np.float32(ez * gx - ex * gz), np.float32(ex * gy - ey * gx)
                own = result[shaded]
                for d in range(len(own)):
                    own[d] += x * sx[d] + y * sy[d] + z * sz[d]
    return result


@njit(cache=True, fastmath=True)
def pixel_derivatives(
    seen: Ints,
    barycentric: Floats,
    weights: Floats,
    triangles: Ints,
    points: Floats,
    albedo: Floats,
    shades: Floats,
    detail: Floats,
    point_derivatives: Floats,
    shade_derivatives: Floats,
) -> Floats:
    """Each pixel's colour by the parameters, times its weight, (H, W, 3, D).

    detail: as from `look_up`. point_derivatives: (N, 2, D).
    """
    result = np.zeros((*seen.shape, 3, shade_derivatives.shape[1]), np.float32)
    for row in range(seen.shape[0]):
        for column in range(seen.shape[1]):
            triangle = seen[row, column]
            if triangle < 0 or weights[row, column] == 0:
                continue
            a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
            (_, v, w), (factor, factor_across, factor_down) = barycentric[row, column], detail[row, column]
            for channel in range(3):
                to_b = albedo[b, channel] * shades[b] - albedo[a, channel] * shades[a]
                to_c = albedo[c, channel] * shades[c] - albedo[a, channel] * shades[a]
                colour = albedo[a, channel] * shades[a] + v * to_b + w * to_c
                across, down = _gradient(points, a, b, c, to_b, to_c)
                across, down = factor * across + colour * factor_across, factor * down + colour * factor_down
                own = result[row, column, channel]
                for corner in range(3):
                    vertex = triangles[triangle, corner]
                    share = weights[row, column] * barycentric[row, column, corner]
                    # The skin both changes its shade and slides under the pixel.
                    lit = np.float32(share * factor * albedo[vertex, channel])
                    x, y = np.float32(share * across), np.float32(share * down)
                    ds, dx, dy = shade_derivatives[vertex], point_derivatives[vertex, 0], point_derivatives[vertex, 1]
                    for d in range(len(own)):
                        own[d] += lit * ds[d] - x * dx[d] - y * dy[d]
    return result
