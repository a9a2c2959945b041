import bpy
import numpy as np

import muscle_rig
from operators.shots import PUCKER, correction, solved_count

BLENDERS_OWN = {"rna_type", "name", "filepath", "check_existing", "filter_glob"}


def handler_count():
    lists = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    return sum(handler.__module__.startswith("muscle_rig") for own in lists if isinstance(own, list) for handler in own)


def test_disabling_leaves_no_handler_and_enabling_again_finds_the_rig(face, capfd):
    before, count = correction(face, PUCKER), handler_count()
    muscle_rig.unregister()
    try:
        assert count > 0 and handler_count() == 0
        assert not hasattr(face, "muscle_rig") and not dir(bpy.ops.muscle_rig)
    finally:
        muscle_rig.register()
    assert handler_count() == count and solved_count(capfd) == 0
    np.testing.assert_array_equal(correction(face, PUCKER), before)


def test_every_operator_and_all_that_can_be_set_has_a_tooltip(face):
    def silent(struct):
        for own in struct.properties:
            inner = getattr(own, "fixed_type", None)
            if inner and inner.base and inner.base.identifier == "PropertyGroup":
                yield from silent(inner)
            elif not (own.description or own.is_hidden or own.identifier in BLENDERS_OWN):
                yield f"{struct.identifier}.{own.identifier}"

    operators = [getattr(bpy.ops.muscle_rig, name).get_rna_type() for name in dir(bpy.ops.muscle_rig)]
    assert all(operator.description for operator in operators)
    groups = face.muscle_rig.bl_rna, bpy.data.cameras.new("").muscle_rig.bl_rna
    assert [name for struct in (*operators, *groups) for name in silent(struct)] == []
