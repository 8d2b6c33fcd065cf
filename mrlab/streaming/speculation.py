"""Hadoop's speculative execution is the paper's backup tasks. It has a switch for each phase."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from mrlab.policies import Phase, Policy, Running, as_policy
from mrlab.streaming.properties import SPECULATIVE, Properties


@dataclass(frozen=True)
class _InSomePhases(Policy):
    policy: Policy
    kinds: tuple[str, ...]

    def choose(self, phase: Phase) -> Iterable[Running]:
        return self.policy.choose(phase) if phase.kind in self.kinds else []

    def avoid(self, phase: Phase) -> Iterable[str]:
        return self.policy.avoid(phase)


def backup_policy(backups: Any, settings: Properties) -> Policy:
    """What `backups=` asks for, in the phases that are not switched off."""
    policy = as_policy(backups)
    kinds = tuple(kind for kind, name in SPECULATIVE.items() if settings.flag(name))
    return policy if len(kinds) == len(SPECULATIVE) else _InSomePhases(policy, kinds)
