"""Answers the VOT toolkit over its TraX protocol. The toolkit runs the trials and computes EAO."""

from pathlib import Path

from lectrack.evaluation.datasets import read_image
from lectrack.extras import require
from lectrack.geometry import Box
from lectrack.tracking.online.methods import Start


def serve(start: Start) -> None:
    require("vot", "`lectrack trax`")
    import trax

    with trax.Server([trax.Region.RECTANGLE], [trax.Image.PATH], tracker_name="lectrack") as server:
        while (request := server.wait()).type != trax.TraxStatus.QUIT:
            image = read_image(Path(request.image["color"].path()))
            if request.type == trax.TraxStatus.INITIALIZE:
                box = Box(*request.objects[0][0].bounds())
                tracker = start(image, box)
            else:
                box = tracker.step(image)
            server.status([(trax.Rectangle.create(*box), {})])
