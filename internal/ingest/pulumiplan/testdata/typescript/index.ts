import * as pulumi from "@pulumi/pulumi";
import * as lab from "lab";
import { Service, Worker } from "./service";

type Zone = "a" | "b";
const zone: Zone = "b";

const api = new Service("api", { zone, password: "not-a-real-password" });
const mail = new Worker("mail");

export const é = { größe: "😀" as string, db: new lab.Thing("db", { zone }).arn };

const token = "not-a-real-token";
new lab.Site("docs", {
  zone: "a",
  spec: pulumi.secret({ token, keys: ["not-a-real-key"] }),
});

const queues: lab.Thing[] = ["left", "right"].map(
  (side: string) =>
    new lab.Thing(`queue-${side}`, { zone: "a" }),
);
