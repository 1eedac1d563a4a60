import * as pulumi from "@pulumi/pulumi";
import * as lab from "lab";

export interface ServiceArgs {
  zone: string;
  password?: pulumi.Input<string>;
}

export class Service extends pulumi.ComponentResource {
  readonly disk: lab.Thing;

  constructor(name: string, args: ServiceArgs, opts?: pulumi.ComponentResourceOptions) {
    super("mine:index:Service", name, {}, opts);
    this.disk = new lab.Thing(`${name}-disk`, args, { parent: this, additionalSecretOutputs: ["password"] });
  }
}

export class Worker extends Service {
  constructor(name: string) {
    super(name, { zone: "a" });
  }
}
