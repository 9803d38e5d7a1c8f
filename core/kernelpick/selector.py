"""A target, a release and some plugins, which together turn problems into decisions."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from kernelpick.errors import InputError
from kernelpick.questions.answers import (
    Blocks,
    Decision,
    GemmConfig,
    LayerKernel,
    MinWorkload,
    Route,
)
from kernelpick.questions.frameworks import Framework, ReleaseVia
from kernelpick.questions.kinds import BACKEND, CONTEXT, KINDS, Kind, kind_named
from kernelpick.questions.problems import (
    AddKernel,
    Conv,
    CpuGemm,
    CpuOp,
    DepthwiseConv,
    Gemm,
    Layer,
    Matmul,
    Problem,
    TiledGemm,
)
from kernelpick.questions.releases import Release
from kernelpick.questions.vocabulary import ConvMethod, GemmKernel, MatmulVariant
from kernelpick.registry import Registry
from kernelpick.registry.chains import Chains
from kernelpick.registry.stand_ins import not_recorded
from kernelpick.rules.chain import Chain, Decide
from kernelpick.rules.evaluate.evaluators import Evaluators
from kernelpick.rules.evaluate.traced import Trace, require_problem, trace
from kernelpick.targets import Target
from kernelpick.targets.possible_hardware import other_assumptions

if TYPE_CHECKING:
    from kernelpick.rules.evaluate.columns import Columns


class _Deciders(dict[str | Kind, Decide]):
    """Each kind's compiled function, made when first used."""

    def __init__(self, make: Callable[[str | Kind], Decide]) -> None:
        self._make = make

    def __missing__(self, kind: str | Kind) -> Decide:
        return self.setdefault(kind, self._make(kind))


class Selector:
    """Answers as ACL does for one target and release. Threads may share it, and it pickles.

    ``target`` defaults to ``KERNELPICK_TARGET``, then to the host, and ``release`` to the newest
    that is known for the target. ``via`` names the framework that calls ACL, on a CPU. The release
    then defaults to the one that it ships with.
    ``plugins`` are used besides the installed ones: paths, modules or objects with hooks.
    With ``strict``, or a ``release``, a fallback is an error.
    """

    def __init__(
        self,
        target: str | Target | None = None,
        release: str | None = None,
        plugins: Iterable[object] | Registry = (),
        strict: bool = False,
        via: str | Framework | None = None,
    ) -> None:
        self.registry = plugins if isinstance(plugins, Registry) else Registry(plugins)
        named = self.registry.resolve(target)
        self.framework = None if via is None else self.registry.frameworks.resolve(via)
        if self.framework and not named.is_cpu:
            raise InputError(f"{self.framework} is modelled on CPUs only, and {named} is a GPU")
        self.release = self._release(named, release)
        self.strict = strict or release is not None
        self.chains = Chains(self.registry, named, self.release, self.strict)
        self.target = self.chains.target
        self.evaluators = Evaluators(self.registry.specializer)
        self._deciders = _Deciders(lambda kind: self.evaluators.compiled(self.chain(kind)))
        self._as_given = named, release, self.registry, strict

    def _release(self, target: Target, name: str | None) -> Release:
        if name is not None:
            release = self.registry.release(str(name))
        elif self.framework:
            release = self.framework.release
        else:
            release = self.registry.default_release(target)
        return ReleaseVia(release, self.framework) if self.framework else release

    def __repr__(self) -> str:
        via = f", via={self.via!r}" if self.via else ""
        return f"Selector({self.target.name!r}, release={str(self.release)!r}{via})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Selector, (*self._as_given, self.framework)

    def through(self, via: str | Framework | None) -> "Selector":
        """This selector with another framework, or none. Only a release that was given is kept."""
        return Selector(*self._as_given, via or None)

    @property
    def via(self) -> str:
        """The framework's name and version. It is empty where ACL is called directly."""
        return str(self.framework or "")

    @property
    def fallback_notice(self) -> str:
        """Why a decision is a fallback, given that it is one, and what to install."""
        return self.registry.fallback_notice(self.target)

    def select_gemm_kernel(self, problem: Gemm) -> Decision[GemmKernel]:
        """The kernel type of a GEMM on a GPU."""
        return self._deciders["gemm"](problem)

    def configure_reshaped(self, problem: TiledGemm) -> Decision[GemmConfig]:
        """The block sizes of a GEMM on a GPU. The ``_v1`` types get ``not_applicable``."""
        return self._deciders["gemm-config"](problem)

    def select_matmul_variant(self, problem: Matmul) -> Decision[MatmulVariant]:
        """The variant of a matmul on a GPU."""
        return self._deciders["matmul"](problem)

    def select_conv_method(self, problem: Conv) -> Decision[ConvMethod]:
        """The method of a convolution."""
        return self._deciders["conv"](problem)

    def select_cpu_ukernel(self, problem: CpuOp) -> Decision[str]:
        """The micro-kernel in a CPU op's table."""
        return self._deciders["ukernel"](problem)

    def configure_matmul(self, problem: Matmul) -> Decision[Blocks]:
        """The block sizes of a matmul on a GPU."""
        return self._deciders["matmul-config"](problem)

    def configure_direct_conv(self, problem: Conv) -> Decision[Blocks]:
        """The block sizes of a direct convolution on a GPU."""
        return self._deciders["direct-config"](problem)

    def configure_indirect_conv(self, problem: Conv) -> Decision[Blocks]:
        """The block sizes of an indirect convolution on a GPU."""
        return self._deciders["indirect-config"](problem)

    def configure_depthwise_conv(self, problem: DepthwiseConv) -> Decision[Blocks]:
        """The block sizes of a depthwise convolution on a GPU."""
        return self._deciders["depthwise-config"](problem)

    def select_cpu_gemm_kernel(self, problem: CpuGemm) -> Decision[str]:
        """The assembly kernel of a GEMM on a CPU."""
        return self._deciders["cpu-gemm"](problem)

    def select_add_workload(self, problem: AddKernel) -> Decision[MinWorkload]:
        """The minimum workload size of an add micro-kernel."""
        return self._deciders["add-mws"](problem)

    def select_layer_kernel(self, problem: Layer) -> Decision[LayerKernel]:
        """What runs a whole layer."""
        return self._deciders["layer"](problem)

    def select_cpu_op_kernel(self, problem: CpuOp) -> Decision[str]:
        """What runs a whole CPU op."""
        return self._deciders["cpu-op"](problem)

    def select_backend(self, problem: Layer) -> Decision[Route]:
        """What the framework runs for a whole layer. Every other kind asks its ACL directly.

        A ``Layer`` has ACL's defaults, NHWC and one thread, so state its layout and threads.
        """
        return self._deciders["backend"](problem)

    def select(self, kind: str | Kind, problem: Problem) -> Decision[Any]:
        """The decision of the hook that answers ``kind``."""
        return self._deciders[kind](problem)

    def trace(self, kind: str | Kind, problem: Problem) -> Trace:
        """The same decision, with every rule tried and every question asked on the way."""
        chain = self.chain(kind)
        require_problem(chain.kind, problem)
        return trace(chain, problem)

    def batch(self, kind: str | Kind, /, **columns: Any) -> "Columns":
        """Decisions for many problems. Each input is an array, a list or a scalar for all rows.

        All rows have this selector's target, release and framework, whose defaults they take.
        """
        from kernelpick.rules.evaluate.columns import Columns
        from kernelpick.rules.evaluate.inputs import encode_inputs

        chain = self.chain(kind)
        for name in CONTEXT:
            if name in columns:
                raise InputError(
                    f"{name} is not an input: make a Selector({name}=...) for each, or use the "
                    f"command `kernelpick batch`, whose file may have the column {name}"
                )
        framework = self.framework if chain.kind is BACKEND else None
        evaluator = self.evaluators.arrays(chain)
        encoded = encode_inputs(chain.kind, columns, framework)
        return Columns(chain.kind, evaluator.evaluate(*encoded))

    def assumptions(self, kind: str | Kind, problem: Problem) -> tuple[str, ...]:
        """The facts that we only assume and that decide this answer, each as its switch."""
        others = list(other_assumptions(self.target))
        if not others:
            return ()
        here = self.trace(kind, problem)
        deciding = []
        for switch, target in others:
            there = trace(self.chains.on(target).of(here.chain.kind), problem)
            if there.decision.answer != here.decision.answer:
                deciding.append(switch)
        return tuple(dict.fromkeys(deciding))

    def knows(self, kind: str | Kind) -> bool:
        """Whether a kind is for the target, and its tables cover the release."""
        kind = kind_named(kind)
        return self.target.takes(kind) and self.chains.of(kind).is_known

    def require_known(self, kind: str | Kind) -> None:
        """Raise the error that says what is known, unless this ``knows`` the kind."""
        chain = self.chain(kind)
        if not chain.is_known:
            raise not_recorded(chain.kind, self.target, self.release, chain.known_releases)

    def known_releases(self, kind: str | Kind) -> tuple[Release, ...]:
        """The releases and commits, oldest first, for which a kind is known on the target."""
        return self.chains.of(kind_named(kind)).known_releases

    def chain(self, kind: str | Kind) -> Chain:
        """The plugins' tables for a kind, in the order in which they are asked."""
        kind = kind_named(kind)
        if not self.target.takes(kind):
            others = [name for name, other in KINDS.items() if self.target.takes(other)]
            raise InputError(
                f"{kind.name} is a question for a {kind.device.upper()}. "
                f"The kinds for {self.target} are: {', '.join(others)}"
            )
        chain = self.chains.of(kind)
        # Where ACL's answer is not known, the user's own rules may still have one.
        if not chain.is_known and all(source.built_in for source in chain.sources):
            raise not_recorded(kind, self.target, self.release, chain.known_releases)
        return chain
