"""A built model's graph, run in NumPy on many draws at once. That needs no compiling, so a price comes at once."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from pymc.distributions.shape_utils import change_dist_size
from pytensor.compile import Mode
from pytensor.graph import ancestors, graph_replace, vectorize_graph

from bayes_dc.errors import BayesDCError, listing
from bayes_dc.maths.scores import Arrays, Floats, Ints, Tensor
from bayes_dc.model.building import SHAPE, BuiltModel, log_probability
from bayes_dc.runtime import PYTENSOR_LOCK

NUMPY = "FAST_COMPILE"  # PyTensor's mode that runs each step in NumPy
# The same without rewrites, which take longer than they save. One stays, or broadcasting would be a loop in Python.
AS_WRITTEN = Mode(linker="py", optimizer="merge").including("local_second_to_alloc")
PROBED_MATCHES = 3
BLOCK_VALUES = 200_000  # matches times draws at a time

type Function = Callable[[Mapping[str, Any]], list[Floats]]


def _numpy_function(outputs: list[Tensor], inputs: Mapping[Tensor, Tensor]) -> Function:
    """The outputs as a function of arrays by name. `inputs` gives each tensor's stand-in, which may have more axes."""
    used = set(ancestors(outputs, inputs))
    named = {old.name: new for old, new in inputs.items() if old in used}
    with PYTENSOR_LOCK:
        vectorized = vectorize_graph(outputs, inputs)
        function = pytensor.function(list(named.values()), vectorized, mode=AS_WRITTEN, on_unused_input="ignore")

    def call(arrays: Mapping[str, Any]) -> list[Floats]:
        with PYTENSOR_LOCK, np.errstate(all="ignore"):
            return function(*(np.asarray(arrays[name], tensor.dtype) for name, tensor in named.items()))

    return call


def _by_draw(variables: list[Tensor]) -> dict[Tensor, Tensor]:
    return {each: pt.tensor(dtype=each.dtype, shape=(None, *each.type.shape)) for each in variables}


class OnDraws:
    """What a built model gives under many draws.

    *Draws* are arrays by variable, with the draws along their first axis. A *point* holds the free variables of one
    draw end to end, each transformed to have no bounds, and *points* have the shape (size, n_points).
    """

    def __init__(self, built: BuiltModel) -> None:
        self.built = built
        self._values = [built.pymc.rvs_to_values[each] for each in built.free_variables]
        self._log_probability: dict[bool, Callable[..., list[Floats]]] = {}

    @cached_property
    def _initial_values(self) -> Arrays:
        with PYTENSOR_LOCK:
            point = self.built.pymc.initial_point(random_seed=0)
        return {value.name: point[value.name] for value in self._values}

    @property
    def initial_point(self) -> Floats:
        """Where PyMC would start: the middle of each prior."""
        return np.concatenate([value.ravel() for value in self._initial_values.values()], dtype=float)

    def split(self, points: Floats) -> Arrays:
        """Views of each transformed variable in a point, or in points as draws."""
        ends = np.cumsum([value.size for value in self._initial_values.values()])
        parts = zip(self._initial_values.items(), np.split(points, ends[:-1]), strict=True)
        return {name: part.T.reshape(points.shape[1:] + value.shape) for (name, value), part in parts}

    @cached_property
    def _variables(self) -> Function:
        return _numpy_function(self.built.pymc.replace_rvs_by_values(self.built.variables), _by_draw(self._values))

    def draws_at(self, points: Floats) -> Arrays:
        """Every variable at some points."""
        found = zip(self.built.variables, self._variables(self.split(points)), strict=True)
        # A variable that depends on no parameter comes without an axis for the draws.
        return {
            variable.name: np.broadcast_to(values, (points.shape[1], *values.shape[values.ndim - variable.ndim :]))
            for variable, values in found
        }

    def _draw(self, variable: Tensor, given: Arrays, count: int, rng: np.random.Generator) -> Floats:
        """Draws of a variable from the prior, given the draws of every variable before it."""
        known = {self.built.pymc[name] for name in given}
        parents = [each for each in ancestors([variable], known) if each in known]
        if variable not in self.built.free_variables:
            return np.array(_numpy_function([variable], _by_draw(parents))(given)[0])
        with PYTENSOR_LOCK:
            if not parents:
                return pm.draw(change_dist_size(variable, count, expand=True), random_seed=rng, mode=NUMPY)
            # Not every distribution can take a further axis in its parameters, so these go draw by draw.
            function = pm.compile(parents, variable, random_seed=int(rng.integers(2**32)), mode=NUMPY)
            return np.array([function(*values) for values in zip(*(given[each.name] for each in parents), strict=True)])

    def prior_points(self, count: int, rng: np.random.Generator) -> Floats:
        """Points drawn from the prior."""
        transforms, free, draws = self.built.pymc.rvs_to_transforms, self.built.free_variables, dict[str, Any]()
        for variable in free:
            draws[variable.name] = self._draw(variable, draws, count, rng)
        parts = [transforms[each].forward(each, *each.owner.inputs) if transforms[each] else each for each in free]
        return _numpy_function([pt.concatenate([part.ravel() for part in parts])], _by_draw(free))(draws)[0].T

    def extend(self, draws: Arrays, rng: np.random.Generator) -> Arrays:
        """Draws of the model with fewer teams, each completed from the prior, given its own other variables."""
        extended: Arrays = {}
        for variable in self.built.variables:
            values = old = draws[variable.name]
            if old.shape[1:] != self.shapes[variable.name]:
                values = self._draw(variable, extended, len(old), rng)
                values[tuple(map(slice, old.shape))] = old
            extended[variable.name] = values
        return extended

    def dataset(self, draws: Arrays, chains: int) -> xr.Dataset:
        """Draws, chain after chain, with the model's dimensions and labels."""
        model, variables = self.built.pymc, {}
        for name, values in draws.items():
            named = [*model.named_vars_to_dims.get(name, ()), *[None] * values.ndim][: values.ndim - 1]
            dims = [dim or f"{name}_dim_{axis}" for axis, dim in enumerate(named)]
            variables[name] = ("chain", "draw", *dims), values.reshape(chains, len(values) // chains, *values.shape[1:])
        dataset = xr.Dataset(variables)
        labels = {dim: model.coords.get(dim) or range(size) for dim, size in dataset.sizes.items()}
        return dataset.assign_coords({dim: pd.Index(each).to_numpy() for dim, each in labels.items()})

    def log_prior(self, draws: Arrays) -> Arrays:
        """The log density of each free variable under its prior, given the variables before it."""
        values = {variable: variable.type(variable.name) for variable in self.built.variables}
        densities = {}
        for variable in self.built.free_variables:
            parents = {each: value for each, value in values.items() if each is not variable}
            densities[variable.name] = pm.logp(graph_replace(variable, parents, strict=False), values[variable])
        found = _numpy_function(list(densities.values()), _by_draw(list(values.values())))(draws)
        return dict(zip(densities, found, strict=True))

    def log_likelihood(self, points: Floats) -> Floats:
        """The weighted log-likelihood at each point."""
        function = _numpy_function([self.built.pymc.datalogp], _by_draw(self._values))
        blocks = np.array_split(points, 1 + points.shape[1] * len(self.built.design.history) // BLOCK_VALUES, axis=1)
        return np.concatenate([function(self.split(block))[0] for block in blocks])

    @cached_property
    def _match_inputs(self) -> list[Tensor]:
        return [*self.built.m._tensors.values(), self.built.pymc.dim_lengths["match"]]

    @cached_property
    def _trial_draw(self) -> Arrays:
        """One draw near the initial point, where no effect is exactly 0."""
        point = self.initial_point
        return self.draws_at(np.random.default_rng(0).normal(point, 0.1)[:, None])

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of each variable."""
        return {name: values.shape[1:] for name, values in self._trial_draw.items()}

    @cached_property
    def parameters(self) -> list[Tensor]:
        """The variables whose draws serve for any match: all but those with a value for each fitted result."""

        def is_by_match(variable: Tensor) -> bool:
            has_the_length = len(self.built.design.history) in self.shapes[variable.name]
            return has_the_length and not set(self._match_inputs).isdisjoint(ancestors([variable]))

        return [variable for variable in self.built.variables if not is_by_match(variable)]

    def _of_matches(self, outputs: list[Tensor], more: Mapping[Tensor, Tensor]) -> Callable[..., list[Floats]]:
        """The outputs as a function of draws, `MatchTensors._arrays` for any matches, and `more` by keyword."""
        inputs = _by_draw(self.parameters) | {tensor: tensor.type() for tensor in self._match_inputs} | dict(more)
        function = _numpy_function(outputs, inputs)
        return lambda draws, matches, **more: function(draws | matches | more | {"match": len(matches["at_home"])})

    @property
    def _dixon_coles(self) -> list[Tensor]:
        return self.built.scores.owner.op.dist_params(self.built.scores.owner)[:3]

    @cached_property
    def _rates(self) -> Callable[..., list[Floats]]:
        return self._of_matches([pt.atleast_1d(each) for each in self._dixon_coles], {})

    def rates(self, draws: Arrays, matches: Arrays) -> tuple[Floats, Floats, Floats]:
        """The rates of Dixon-Coles scores, (n_matches, n_draws), and rho, (n_draws,) unless it differs by match."""
        shape = len(matches["at_home"]), len(next(iter(draws.values())))
        home, away, rho = (np.broadcast_to(np.atleast_2d(each).T, shape) for each in self._rates(draws, matches))
        return home.copy(), away.copy(), rho[0] if all(self._dixon_coles[2].broadcastable) else rho

    def log_probability(self, draws: Arrays, matches: Arrays, goals: Ints) -> Floats:
        """Of scores (n_scores, n_matches or 1, 2), as (n_scores, n_matches, 1 or 2 for a term by side, n_draws)."""
        # Where all matches take the same scores, what depends on the score alone is worked out once.
        if (same := goals.shape[1] == 1) not in self._log_probability:
            score = pt.tensor("scored", dtype="int64", shape=(1 if same else None, 2))
            scores = pt.tensor(dtype="int64", shape=(None, 1, *score.type.shape))
            terms = log_probability(self.built.scores, score, self.built.variables)
            self._log_probability[same] = self._of_matches([terms], {score: scores})
        (terms,) = self._log_probability[same](draws, matches, scored=goals[:, None])
        return np.moveaxis(terms.reshape(*terms.shape[:3], -1), 1, -1)

    def of_results(self, draws: Arrays, rows: slice) -> Floats:
        """Figures that tell the distributions of some fitted results, by match first: rates, or log probabilities."""
        matches = {name: tensor.get_value()[rows] for name, tensor in self.built.m._tensors.items()}
        if self.built.is_dixon_coles:
            return np.stack(np.broadcast_arrays(*self.rates(draws, matches)), axis=1)
        return self.log_probability(draws, matches, self.built.design.history.goals[None, rows].astype(int))[0]

    def check(self) -> None:
        """Run the structure once in NumPy, which checks the shapes and indices that compiled code would not."""
        try:
            if by_match := [each.name for each in self.built.free_variables if each not in self.parameters]:
                raise ValueError(f"{listing(by_match)} has a value for each result, and a fixture would have none.")
            together = self.of_results(self._trial_draw, slice(None))
        except (ValueError, IndexError, AssertionError) as error:
            cause = str(error).splitlines()[0].rstrip(". ")
            advice = f" {SHAPE}" if "shape" in cause else ""
            raise BayesDCError(f"The structure does not work on these matches: {cause}.{advice}") from error
        last = slice(-PROBED_MATCHES, None)
        try:
            is_apart = np.allclose(self.of_results(self._trial_draw, last), together[last], equal_nan=True)
        except (ValueError, IndexError, AssertionError):
            is_apart = False
        if not is_apart:
            raise BayesDCError(
                "In this structure a match's distribution depends on which other matches are given, so fixtures would "
                "be priced wrongly. Take all that differs by match from m, and centre a column on a fixed number, not "
                "on its own mean."
            )
