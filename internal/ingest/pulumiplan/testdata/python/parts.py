import lab
import pulumi


class Service(pulumi.ComponentResource):
    def __init__(self, name, zone, opts=None):
        super().__init__("farm:index:Service", name, None, opts)
        self.disk = lab.Thing(
            f"{name}-disk",
            zone=zone,
            opts=pulumi.ResourceOptions(parent=self),
        )


class Worker(Service):
    def __init__(self, name):
        super().__init__(name, "a")


def queue(name):
    return lab.Thing(name, zone="a")
