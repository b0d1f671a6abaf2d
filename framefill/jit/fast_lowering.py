"""Numba's translation to LLVM's language, with shorter code for what kernels do most. It belongs to `fast_compile`."""

from typing import Any

from numba.core import cgutils, compiler_machinery, lowering, typed_passes, types

from framefill.jit.array_code import Fields, address_of, fields_of, make_array


class _Lower(lowering.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        if not self.flags.forceinline:  # It is too long to be worth it, and its sums would round differently.
            self.function.attributes.add("noinline")

    def alloca_lltype(self, name: str, lltype: Any, datamodel: Any = None) -> Any:
        """Without measuring the variable for a debugger."""
        return cgutils.alloca_once(self.builder, lltype, name=name)

    def delvar(self, name: str) -> None:
        """There are no references to give back."""

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        if not (part := self._part(array, index)):
            return super().lower_getitem(result, expression, array, index, signature)
        context, builder, kind = self.context, self.builder, signature.return_type
        if part.shape:
            return context.cast(builder, make_array(context, builder, kind, part), kind, result)
        return context.cast(builder, context.unpack_value(builder, kind, part.data), kind, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if not (part := self._part(array, index)) or part.shape:
            return super().lower_setitem(array, index, value, signature)
        kind = signature.args[0].dtype
        return self.context.pack_value(self.builder, kind, self._cast_var(value, kind), part.data)

    def _part(self, array: Any, index: Any) -> Fields | None:
        """What whole numbers select from an array. All else is left to Numba, as are checks of the bounds."""
        context, builder, kind, given = self.context, self.builder, self.typeof(array.name), self.loadvar(index.name)
        is_tuple = isinstance(self.typeof(index.name), types.BaseTuple)
        kinds = self.typeof(index.name) if is_tuple else [self.typeof(index.name)]
        is_plain = isinstance(kind, types.Array) and all(isinstance(own, types.Integer) for own in kinds)
        if context.enable_boundscheck or not is_plain:
            return None
        fields, indices = fields_of(context, builder, kind, self.loadvar(array.name)), []
        values = cgutils.unpack_tuple(builder, given) if is_tuple else [given]
        for value, own, side in zip(values, kinds, fields.shape, strict=False):
            indices.append(place := context.cast(builder, value, own, types.intp))
            if own.signed and getattr(own, "literal_value", -1) < 0:
                indices[-1] = builder.select(cgutils.is_neg_int(builder, place), builder.add(place, side), place)
        address = address_of(context, builder, kind, fields, indices)
        return Fields(address, fields.shape[len(kinds) :], fields.strides[len(kinds) :])


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class FastLowering(typed_passes.NativeLowering):
    _name, lowering_class = "framefill_lowering", _Lower
