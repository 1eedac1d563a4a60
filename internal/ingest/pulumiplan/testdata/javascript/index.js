const pulumi = require("@pulumi/pulumi");
const lab = require("lab");

const db = new lab.Thing("db", { zone: "b" });

const web = new lab.Thing("web", {
  zone: "a",
  spec: { replicas: 3 },
  password: pulumi.secret("not-a-real-password-2"),
});

for (const side of ["left", "right", "middle"]) {
  new lab.Thing(`queue-${side}`, { zone: "a" });
}

new lab.Site("docs", { zone: "a", note: "second edition" });

new lab.Thing("steady", { zone: "a" });
