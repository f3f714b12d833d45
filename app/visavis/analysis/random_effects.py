"""The linear algebra of two crossed factors' random effects, such as subjects' and stimuli's.

With Z the effects' design, Λ their SDs and W the trials' weights, all the work is in the matrix
H = I + ΛZ′WZΛ. Each factor's own part of it is block diagonal. The factor with more effects is
eliminated block by block, which leaves a small dense matrix (the Schur complement) for each part of
the design that shares no level with the rest, such as a sequence.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import connected_components

from visavis_stimuli.array_types import Floats, Indices

MAX_ENTRIES = 20_000_000
MAX_OPERATIONS = 5e9
"""Of one elimination. A fit takes about twenty."""
_SMALL_PART = 64
"""Parts are joined up to this many effects, since each costs a dozen calls."""


class TooLarge(Exception):
    """The design would take too much memory or time."""


@dataclass(frozen=True)
class Factor:
    """Each of its levels has an independent, normal effect on each column."""

    level: Indices
    """For each trial, numbered from 0 without gaps."""
    columns: Floats
    """Trials × effects: ones for an intercept, a term's values for a slope."""
    sd_of_column: Indices
    """Numbered from 0. Columns with the same number have the same SD."""

    @classmethod
    def absent(cls, trials: int) -> "Factor":
        """One that has no effect on any trial."""
        return cls(np.zeros(trials, np.intp), np.zeros((trials, 1)), np.zeros(1, np.intp))

    @property
    def levels(self) -> int:
        return int(self.level.max()) + 1

    @property
    def width(self) -> int:
        return len(self.columns.T)

    @property
    def sd_count(self) -> int:
        return int(self.sd_of_column.max()) + 1


@dataclass(frozen=True)
class _Part:
    """Its levels of each factor, and where its cross products lie among H's entries."""

    wide: slice
    narrow: slice
    cross: slice


class RandomEffects:
    """The effects are one vector: the wide factor's, level by level, then the narrow one's.

    The SDs are one vector too: those of the first factor given, then of the second.
    """

    def __init__(self, first: Factor, second: Factor) -> None:
        given = [(first, first.sd_of_column), (second, first.sd_count + second.sd_of_column)]
        given.sort(key=lambda each: -each[0].levels * each[0].width)
        (wide, wide_sds), (narrow, narrow_sds) = given
        self.wide, self.narrow, self.parts = _in_parts(wide, narrow)
        self.wide_count = wide.levels * wide.width
        self.sd_of_effect = np.concatenate(
            [np.tile(wide_sds, wide.levels), np.tile(narrow_sds, narrow.levels)]
        )
        self.is_of_first = self.sd_of_effect < first.sd_count
        wide_effects = _effects_by_trial(self.wide)
        narrow_effects = _effects_by_trial(self.narrow)
        self.design = _sparse_rows(
            np.hstack([wide.columns, narrow.columns]),
            np.hstack([wide_effects, self.wide_count + narrow_effects]),
            len(self.sd_of_effect),
        )
        self.products = self._products(wide_effects, narrow_effects)
        """Trials × H's entries: the wide blocks, each part's cross products, the narrow blocks."""
        self.design_t, self.products_t = self.design.T, self.products.T
        squares = np.hstack([wide.columns, narrow.columns]) ** 2
        own_sds = np.concatenate([wide_sds, narrow_sds])
        self.column_size = np.sqrt(np.bincount(own_sds, squares.mean(axis=0)))
        """For each SD: the size of its columns' effect on a trial, if it were 1."""

    def own_blocks(self, entries: Floats) -> tuple[Floats, Floats]:
        """Views of H's entries: a block for each level of the wide factor, and of the narrow."""
        wide, narrow = self.wide.width, self.narrow.width
        return (
            entries[: self.wide_count * wide].reshape(-1, wide, wide),
            entries[self.parts[-1].cross.stop :].reshape(-1, narrow, narrow),
        )

    def _products(self, wide_effects: Indices, narrow_effects: Indices) -> sparse.csr_array:
        wide, narrow, end = self.wide, self.narrow, self.parts[-1].cross.stop
        part = np.searchsorted([each.wide.stop for each in self.parts], wide.level, side="right")
        row_length = narrow.width * np.array([_count(each.narrow) for each in self.parts])
        first_row = wide.width * np.array([each.wide.start for each in self.parts])
        first_column = narrow.width * np.array([each.narrow.start for each in self.parts])
        origin = [each.cross.start for each in self.parts] - first_row * row_length - first_column
        row_start = origin[part, None] + wide_effects * row_length[part, None]
        # Each kind of entry: a factor for the rows, where they start, and its columns in a row.
        kinds = (
            (wide, wide_effects * wide.width, wide, np.arange(wide.width)),
            (wide, row_start, narrow, narrow_effects),
            (narrow, end + narrow_effects * narrow.width, narrow, np.arange(narrow.width)),
        )
        # Filled in place, since for a large study this is most of the memory.
        shape = len(wide.level), sum(left.width * right.width for left, _, right, _ in kinds)
        values, places, filled = np.empty(shape), np.empty(shape, np.int32), 0
        for left, starts, right, columns in kinds:
            for row in range(left.width):
                own = slice(filled, filled := filled + right.width)
                values[:, own] = left.columns[:, row, None] * right.columns
                places[:, own] = starts[:, row, None] + columns
        return _sparse_rows(values, places, end + narrow.levels * narrow.width**2)


class Curvature:
    """H for these SDs and weights, eliminated. Raises LinAlgError unless positive definite."""

    def __init__(self, effects: RandomEffects, scale: Floats, weights: Floats) -> None:
        """`scale` holds each effect's SD."""
        self._effects, self._scale = effects, scale[:, None]
        wide, narrow = effects.wide.width, effects.narrow.width
        # All is done on Λ⁻¹HΛ⁻¹ = Λ⁻² + Z′WZ, so that no long array has to be scaled.
        entries = effects.products_t @ weights
        wide_blocks, narrow_blocks = effects.own_blocks(entries)
        narrow_blocks += np.diag(scale[-narrow:] ** -2)
        roots = np.linalg.cholesky(wide_blocks + np.diag(scale[:wide] ** -2))
        self._whitening = _inverse_of_triangles(np.asarray(roots, np.float64))
        diagonals = [scale, roots.diagonal(axis1=1, axis2=2).ravel()]
        self._eliminated: list[tuple[Floats, Floats]] = []
        """For each part: its whitened cross products, and its complement's Cholesky factor."""
        for part in effects.parts:
            size = _count(part.narrow) * narrow
            cross = self._whitening[part.wide] @ entries[part.cross].reshape(-1, wide, size)
            cross = cross.reshape(-1, size)
            complement = -(cross.T @ cross)
            _diagonal_blocks(complement, narrow)[...] += narrow_blocks[part.narrow]
            root, failure = lapack.dpotrf(complement.T, lower=True, overwrite_a=True)
            if failure:
                raise np.linalg.LinAlgError("The matrix is not positive definite.")
            self._eliminated.append((cross, root))
            diagonals.append(root.diagonal())
        self.log_determinant = 2 * float(np.log(np.concatenate(diagonals)).sum())

    def solve(self, right: Floats) -> Floats:
        """H⁻¹ times a vector, or a matrix with a row for each effect."""
        effects = self._effects
        wide, narrow, split = effects.wide.width, effects.narrow.width, effects.wide_count
        solved = right.reshape(len(right), -1) / self._scale
        by_level = solved[:split].reshape(-1, wide, solved.shape[1])
        by_level[...] = self._whitening @ by_level
        for part, (cross, root) in zip(effects.parts, self._eliminated, strict=True):
            upper = solved[part.wide.start * wide : part.wide.stop * wide]
            lower = solved[split + part.narrow.start * narrow : split + part.narrow.stop * narrow]
            lower[...] = lapack.dpotrs(root, lower - cross.T @ upper, lower=True)[0]
            upper -= cross @ lower
        by_level[...] = self._whitening.mT @ by_level
        return (solved / self._scale).reshape(right.shape)

    def variances(self) -> tuple[Floats, Floats]:
        """Given the answers: of each effect, over its SD; and of their sum on each trial."""
        effects, whitening = self._effects, self._whitening
        wide, narrow = effects.wide.width, effects.narrow.width
        entries = np.empty(effects.products.shape[1])
        wide_blocks, narrow_blocks = effects.own_blocks(entries)
        for part, (cross, root) in zip(effects.parts, self._eliminated, strict=True):
            inverse, _ = lapack.dpotri(root, lower=True)
            inverse += np.tril(inverse, -1).T
            narrow_blocks[part.narrow] = _diagonal_blocks(inverse, narrow)
            gain = (cross @ inverse).reshape(-1, wide, len(inverse))
            wide_blocks[part.wide] = gain @ cross.reshape(gain.shape).mT
            # Twice, since it lies on both sides of the diagonal.
            np.matmul(-2 * whitening[part.wide].mT, gain, entries[part.cross].reshape(gain.shape))
        wide_blocks[...] = whitening.mT @ (wide_blocks + np.eye(wide)) @ whitening
        own = [blocks.diagonal(axis1=1, axis2=2).ravel() for blocks in (wide_blocks, narrow_blocks)]
        return np.concatenate(own) / self._scale[:, 0] ** 2, effects.products @ entries


def _in_parts(wide: Factor, narrow: Factor) -> tuple[Factor, Factor, list[_Part]]:
    """Both factors with their levels renumbered part by part, and the parts."""
    nodes = wide.levels + narrow.levels
    links = (np.ones(len(wide.level)), (wide.level, wide.levels + narrow.level))
    _, component = connected_components(sparse.coo_array(links, (nodes, nodes)), directed=False)
    effects = narrow.width * np.bincount(component[wide.levels :])
    part = np.unique((np.cumsum(effects) - effects) // _SMALL_PART, return_inverse=True)[1]
    renumbered, ranges = [], []
    for factor, own in zip((wide, narrow), np.split(part[component], [wide.levels]), strict=True):
        place = np.argsort(np.argsort(own, kind="stable"))
        renumbered.append(Factor(place[factor.level], factor.columns, factor.sd_of_column))
        ranges.append([slice(*ends) for ends in pairwise([0, *np.cumsum(np.bincount(own))])])
    parts, end, operations = [], wide.levels * wide.width**2, 0
    for wide_levels, narrow_levels in zip(*ranges, strict=True):
        rows, columns = _count(wide_levels) * wide.width, _count(narrow_levels) * narrow.width
        parts.append(_Part(wide_levels, narrow_levels, slice(end, end + rows * columns)))
        end, operations = end + rows * columns, operations + rows * columns**2
    products = len(wide.level) * (wide.width**2 + wide.width * narrow.width + narrow.width**2)
    if max(end, products) > MAX_ENTRIES or operations > MAX_OPERATIONS:
        raise TooLarge
    return renumbered[0], renumbered[1], parts


def _count(levels: slice) -> int:
    return int(levels.stop - levels.start)


def _effects_by_trial(factor: Factor) -> Indices:
    return factor.level[:, None] * factor.width + np.arange(factor.width)


def _sparse_rows(values: Floats, places: NDArray[np.integer], columns: int) -> sparse.csr_array:
    row_starts = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
    content = (values.ravel(), places.ravel().astype(np.int32, copy=False), row_starts)
    return sparse.csr_array(content, (len(values), columns))


def _diagonal_blocks(matrix: Floats, width: int) -> Floats:
    """A view of them, which can be written to."""
    levels = len(matrix) // width
    blocks: Floats = np.einsum("iaib->iab", matrix.reshape(levels, width, levels, width))
    return blocks


def _inverse_of_triangles(lower: Floats) -> Floats:
    """Of a stack of small ones, row by row. `np.linalg.inv` takes several times as long."""
    inverse = np.zeros_like(lower)
    for row in range(lower.shape[1]):
        inverse[:, row] = -np.einsum("ij,ijk->ik", lower[:, row, :row], inverse[:, :row])
        inverse[:, row, row] = 1
        inverse[:, row] /= lower[:, row, row, None]
    return inverse
