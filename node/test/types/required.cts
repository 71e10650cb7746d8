import holobiont = require("holobiont");

export const arm: string = new holobiont.Router(["a", "b"], { costWeight: 0.3 }).choose({ type: "math" }).arm;
// @ts-expect-error
new holobiont.Router(["a"], { cost_weight: 0.3 });
