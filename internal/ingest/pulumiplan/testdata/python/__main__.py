import lab
import pulumi
from parts import Service, Worker, queue
from pulumi import Alias, ResourceOptions

db = lab.Thing("db", zone="b", opts=ResourceOptions(aliases=[Alias(name="old-db")]))
cache = lab.Thing(
    "cache",
    zone="b",
    opts=ResourceOptions(aliases=[Alias(name="old-cache")], delete_before_replace=True),
)
web = lab.Thing(
    # the front end
    resource_name="web",
    zone="a",
    password=pulumi.Output.secret("not-a-real-password-2"),
    spec={"replicas": 3},
)
api = Service("api", "b")
mail = Worker("mail")
lab.Site("docs", zone="a", note="second edition")
east = lab.Provider("default-east", region="b")
lab.Thing("east", zone="a", opts=ResourceOptions(provider=east))

jobs = queue("jobs")
shards = [lab.Thing(f"shard-{i}", zone="a") for i in range(2)]
shards.append(lab.Thing("shard-" + str(len(shards)), zone="a"))
pulumi.export("log", lab.Thing("log", zone="a").arn)
pulumi.export("audit", lab.Thing(pulumi.get_stack() + "-audit", zone="a").arn)
pulumi.ComponentResource("farm:index:Group", "group")
shared = lab.Thing.get("shared", "shared-a")
