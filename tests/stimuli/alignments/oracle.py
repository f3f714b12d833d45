"""The detector and Eq. 1 in plain loops, written from the paper's steps and sharing no code."""

import math
from itertools import pairwise

import numpy as np


def inner_probability(omega):
    if omega < math.pi / 12:
        return 12 * omega**2 / math.pi**2
    if omega < 5 * math.pi / 12:
        return 12 / math.pi**2 * (math.pi * omega / 6 - math.pi**2 / 144)
    return 12 / math.pi**2 * (omega**2 - 2 * math.pi * omega / 3 + math.pi**2 / 6)


def direction(xy, a, b):
    return math.atan2(xy[b][1] - xy[a][1], xy[b][0] - xy[a][0])


def chain_log10_nfa(xy, theta, chain, neighbours):
    omega = 1e-9
    for a, b in pairwise(chain):
        for end in (a, b):
            omega = max(omega, abs(math.remainder(theta[end] - direction(xy, a, b), math.pi)))
    return (
        math.log10(neighbours * len(xy) * math.sqrt(len(xy)))
        + 2 * math.log10(2 * omega / math.pi)
        + (len(chain) - 2) * math.log10(inner_probability(omega))
    )


def candidates(xy, theta, neighbours):
    """Every (log10 NFA, chain)."""
    xy, theta = xy.tolist(), theta.tolist()
    ranked = [sorted((math.dist(p, q), j) for j, q in enumerate(xy))[1:] for p in xy]
    average = sum(row[0][0] for row in ranked) / len(xy)
    links = [[j for distance, j in row[:neighbours] if distance <= 2 * average] for row in ranked]
    found = []
    for chain in ([a, b] for a in range(len(xy)) for b in links[a]):
        while len(chain) < math.sqrt(len(xy)) and links[chain[-1]]:
            x, y = chain[-2:]
            _, z = min(
                (abs(math.remainder(direction(xy, y, z) - direction(xy, x, y), math.tau)), z)
                for z in links[y]
            )
            if z in chain:
                break
            chain.append(z)
            found.append((chain_log10_nfa(xy, theta, chain, neighbours), chain.copy()))
    return found


def equation_1(elements, frequency, native_x, native_y):
    total = np.zeros(np.broadcast_shapes(native_x.shape, native_y.shape))
    sigma = 1 / (4 * frequency)
    for x, y, degrees in zip(elements["x"], elements["y"], elements["theta_deg"], strict=True):
        dx, dy, theta = native_x - x, native_y - y, math.radians(degrees)
        stripes = np.cos(math.tau * frequency * (dy * math.cos(theta) - dx * math.sin(theta)))
        total += np.exp(-(dx**2 + dy**2) / (2 * sigma**2)) * stripes
    return np.rint(127.5 * (1 + total)).clip(0, 255)
