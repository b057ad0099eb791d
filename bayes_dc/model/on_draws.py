"""A structure's graph, run in NumPy on many draws at once. That needs no compiling, so a price comes at once."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.compile import Mode
from pytensor.graph import ancestors, graph_replace, vectorize_graph

from bayes_dc.days import to_day
from bayes_dc.errors import BayesDCError, listing
from bayes_dc.maths.scores import Arrays, Floats, Ints, Tensor
from bayes_dc.model.building import SHAPE, BuiltModel, log_probability
from bayes_dc.model.leagues import Leagues
from bayes_dc.runtime import PYTENSOR_LOCK

NUMPY = "FAST_COMPILE"  # PyTensor's mode that runs each step in NumPy
# The same without rewrites, which take longer than they save. One stays, or broadcasting would be a loop in Python.
AS_WRITTEN = Mode(linker="py", optimizer="merge").including("local_second_to_alloc")
BLOCK_VALUES = 200_000  # matches times draws at a time
GRAPH_ERRORS = (ValueError, IndexError, AssertionError)  # what PyTensor raises for a wrong shape or index

type Tensors = list[Tensor]
type StandIns = dict[Tensor, Tensor]
type Function = Callable[[dict[str, Any]], list[Floats]]


def _numpy_function(outputs: Tensors, inputs: StandIns) -> Function:
    """The outputs as a function of arrays by name. `inputs` gives each tensor's stand-in, which may have more axes."""
    used = set(ancestors(outputs, inputs))
    named = {old.name: new for old, new in inputs.items() if old in used}
    with PYTENSOR_LOCK:
        vectorized = vectorize_graph(outputs, inputs)
        function = pytensor.function(list(named.values()), vectorized, mode=AS_WRITTEN, on_unused_input="ignore")

    def call(arrays: Arrays) -> Any:
        with PYTENSOR_LOCK, np.errstate(all="ignore"):
            return function(*(np.asarray(arrays[name], tensor.dtype) for name, tensor in named.items()))

    return call


def _by_draw(variables: Tensors) -> StandIns:
    """A stand-in for each variable, with a first axis for the draws."""
    return {each: pt.tensor(dtype=each.dtype, shape=(None, *each.type.shape)) for each in variables}


class OnDraws(BuiltModel):
    """A built model, and what it gives under many draws.

    *Draws* are a dict of each variable's values, `(draws, ...)`. A *point* holds the free variables of one draw end
    to end, each transformed to have no bounds, as a sampler sees them. *Points* have the shape `(size, points)`.
    """

    # Points

    @cached_property
    def value_variables(self) -> Tensors:
        """PyMC's stand-in for each free variable, once it is transformed."""
        return [self.pymc.rvs_to_values[each] for each in self.free_variables]

    @cached_property
    def _initial_values(self) -> Arrays:
        with PYTENSOR_LOCK:
            point = self.pymc.initial_point(random_seed=0)
        return {value.name: point[value.name] for value in self.value_variables}

    @cached_property
    def initial_point(self) -> Floats:
        """Where PyMC would start: the middle of each prior."""
        return np.concatenate(list(self._initial_values.values()), axis=None, dtype=float)

    def split(self, points: Floats) -> Arrays:
        """A view of each transformed variable in one point, or in points with those along its first axis."""
        views = {}
        for name, value in self._initial_values.items():
            rows, points = np.split(points, [value.size])
            views[name] = rows.T.reshape(points.shape[1:] + value.shape)
        return views

    @cached_property
    def _variables(self) -> Function:
        return _numpy_function(self.pymc.replace_rvs_by_values(self.variables), _by_draw(self.value_variables))

    def draws_at(self, points: Floats) -> Arrays:
        """Every variable at some points."""
        # A variable that depends on no parameter comes without an axis for the draws.
        return {
            variable.name: np.broadcast_to(values, points.shape[1:] + values.shape[values.ndim - variable.ndim :])
            for variable, values in zip(self.variables, self._variables(self.split(points)), strict=True)
        }

    def prior_points(self, count: int, rng: np.random.Generator) -> Floats:
        """Points drawn from the prior."""
        parts = []
        for variable in self.free_variables:
            transform = self.pymc.rvs_to_transforms[variable]
            parts.append((transform.forward(variable, *variable.owner.inputs) if transform else variable).ravel())
        with PYTENSOR_LOCK:
            return pm.draw(pt.concatenate(parts), count, rng, mode=NUMPY).T

    def log_prior(self, draws: Arrays) -> Arrays:
        """The log density of each free variable under its prior, given its parents, as `(draws, ...)`."""
        # `Model.logp` would give the same at points, and takes several times as long to build its graph.
        values = {variable: variable.type(variable.name) for variable in self.variables}
        densities = {}
        for variable in self.free_variables:
            parents = {each: value for each, value in values.items() if each is not variable}
            densities[variable.name] = pm.logp(graph_replace(variable, parents, strict=False), values[variable])
        found = _numpy_function(list(densities.values()), _by_draw(list(values.values())))(draws)
        return dict(zip(densities, found, strict=True))

    def log_likelihood(self, points: Floats) -> Floats:
        """The weighted log-likelihood at each point."""
        function = _numpy_function([self.pymc.datalogp], _by_draw(self.value_variables))
        blocks = np.array_split(points, 1 + points.shape[1] * len(self.design.history) // BLOCK_VALUES, axis=1)
        return np.concatenate([function(self.split(block))[0] for block in blocks])

    @cached_property
    def trial_draw(self) -> Arrays:
        """One draw near the initial point, where no effect is exactly 0. It shows the shape of each variable."""
        return self.draws_at(np.random.default_rng(0).normal(self.initial_point, 0.1)[:, None])

    # New teams

    def with_new_teams(self, teams: list[str], leagues: Leagues) -> "OnDraws":
        """The same model, with some newcomers after its teams."""
        design, m = self.design, self.m
        terms = replace(design.terms, teams=design.terms.teams + teams, leagues=leagues)
        newcomer = np.pad(design.newcomer, (0, len(teams)), constant_values=True)
        return OnDraws(replace(design, terms=terms, newcomer=newcomer), m._table, to_day(m._as_of), m._columns)

    def extend(self, draws: Arrays, rng: np.random.Generator) -> Arrays:
        """Draws of the same model with fewer teams, completed from the prior, given each draw's other variables."""
        extended, known = dict(draws), set(self.variables)
        for variable in self.variables:
            old = draws[variable.name]
            if old.shape[1:] == self.trial_draw[variable.name].shape[1:]:
                continue
            parents = [each for each in ancestors(variable.owner.inputs, known) if each in known]
            if variable in self.free_variables:
                # Not every distribution can take a further axis in its parameters, so these go draw by draw.
                with PYTENSOR_LOCK:
                    draw = pm.compile(parents, variable, random_seed=int(rng.integers(2**32)), mode=NUMPY)
                    new = np.array([draw(*(extended[each.name][n] for each in parents)) for n in range(len(old))])
            else:
                new = _numpy_function([variable], _by_draw(parents))(extended)[0].copy()
            new[tuple(map(slice, old.shape))] = old
            extended[variable.name] = new
        return extended

    # Matches, given as `MatchTensors._arrays`

    @cached_property
    def _match_inputs(self) -> StandIns:
        return {each: each.type() for each in [*self.m._tensors.values(), self.pymc.dim_lengths["match"]]}

    @cached_property
    def _parameters(self) -> Tensors:
        """The variables whose draws serve for any match: all but those with a value for each fitted result."""
        return [
            variable
            for variable in self.variables
            if len(self.design.history) not in self.trial_draw[variable.name].shape[1:]
            or self._match_inputs.keys().isdisjoint(ancestors([variable]))
        ]

    @cached_property
    def _rates(self) -> Function:
        node = self.scores.owner
        outputs = [pt.atleast_1d(each) for each in node.op.dist_params(node)[:3]]
        return _numpy_function(outputs, _by_draw(self._parameters) | self._match_inputs)

    def rates(self, draws: Arrays, matches: Arrays) -> tuple[Floats, Floats, Floats]:
        """The rates of Dixon-Coles scores, `(matches, draws)`, and rho, `(draws,)` unless it differs by match."""
        shape = len(matches["at_home"]), len(draws[self.variables[0].name])
        home, away, rho = (np.atleast_2d(each).T for each in self._rates(draws | matches | {"match": shape[0]}))
        return np.full(shape, home), np.full(shape, away), np.full(shape[1] if len(rho) == 1 else shape, rho)

    @cached_property
    def _log_probabilities(self) -> list[Function]:
        """For a score in each match, and for one score in all, where what depends on it alone is worked out once."""
        functions = []
        for rows in (None, 1):
            score = pt.tensor("scored", dtype="int64", shape=(rows, 2))
            inputs = {score: pt.tensor(dtype="int64", shape=(None, 1, rows, 2))} | self._match_inputs
            terms = log_probability(self.scores, score, self.pymc)
            functions.append(_numpy_function([terms], _by_draw(self._parameters) | inputs))
        return functions

    def log_probability(self, draws: Arrays, matches: Arrays, goals: Ints) -> Floats:
        """Of `goals`, `(scores, matches or 1, 2)`, as `(scores, matches, 2 if by_side else 1, draws)`."""
        each_its_own, all_the_same = self._log_probabilities
        function = all_the_same if goals.shape[1] == 1 else each_its_own
        (terms,) = function(draws | matches | {"match": len(matches["at_home"]), "scored": goals[:, None]})
        return np.moveaxis(terms.reshape(*terms.shape[:3], -1), 1, -1)

    def of_latest_results(self, draws: Arrays, count: int) -> Floats:
        """The rates and rho of the latest results, or else the log probabilities of their scores, by match first."""
        matches = {name: tensor.get_value()[-count:] for name, tensor in self.m._tensors.items()}
        if self.is_dixon_coles:
            return np.stack(np.broadcast_arrays(*self.rates(draws, matches)), axis=1)
        return self.log_probability(draws, matches, self.design.history.goals[None, -count:].astype(int))[0]

    def check(self) -> None:
        """Run the structure once in NumPy, which checks the shapes and indices that compiled code would not."""
        try:
            if by_match := [each for each in self.free_variables if each not in self._parameters]:
                raise ValueError(f"{listing(by_match)} has a value for each result, and a fixture would have none")
            together = self.of_latest_results(self.trial_draw, len(self.design.history))
        except GRAPH_ERRORS as error:
            cause = str(error).splitlines()[0].rstrip(". ")
            advice = SHAPE if "shape" in cause else ""
            raise BayesDCError(f"The structure does not work on these matches: {cause}. {advice}".rstrip()) from error
        try:
            np.testing.assert_allclose(self.of_latest_results(self.trial_draw, 3), together[-3:], 1e-5, 1e-8)
        except GRAPH_ERRORS:
            raise BayesDCError(
                "In this structure a match's distribution depends on which other matches are given, so fixtures would "
                "be priced wrongly. Take all that differs by match from m, and centre a column on a fixed number, not "
                "on its own mean."
            ) from None
