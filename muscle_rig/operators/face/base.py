"""What the operators on shown feature points share."""

from bpy.types import Object

from ...core.errors import RigError
from ...scene.face import feature_handles
from ..base import FaceOperator


class PointsOperator(FaceOperator):
    """Needs all the handles."""

    needs_local = True

    @classmethod
    def require(cls, face: Object) -> None:
        if not feature_handles.handles(face):
            raise RigError("The feature points are not shown yet. Press Show Points, under Feature Points.")
        feature_handles.check_complete(face)
