// Judges the results of conformance.sh. Every check must succeed, unless it is named below.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

// The checks that need logging, sampling or roots, which the specification has deprecated, as
// "scenario/check": reason.
const NOT_APPLICABLE = {
  "logging-set-level/logging-set-level": "logging",
  "tools-call-with-logging/tools-call-with-logging": "logging",
  "tools-call-sampling/tools-call-sampling": "sampling",
  "input-required-result-basic-sampling/sep-2322-sampling-incomplete": "sampling",
  "input-required-result-capability-check/sep-2322-respect-client-capabilities": "sampling",
  "server-stateless/sep-2575-server-rejects-undeclared-capability": "sampling",
  "server-stateless/sep-2575-missing-capability-http-400": "sampling",
  "input-required-result-basic-list-roots/sep-2322-list-roots-incomplete": "roots",
  "input-required-result-multiple-input-requests/sep-2322-multiple-inputs-incomplete": "sampling and roots",
};

const root = process.argv[2];
const unused = new Set(Object.keys(NOT_APPLICABLE));
const problems = [];

function checksIn(folder) {
  const file = readdirSync(folder, { recursive: true }).find((name) => name.endsWith("checks.json"));
  const checks = file ? JSON.parse(readFileSync(join(folder, file), "utf8")) : [];
  return checks.filter((check) => check.status !== "INFO");
}

for (const revision of readdirSync(root)) {
  const scenarios = readdirSync(join(root, revision));
  const total = { passed: 0, excused: 0, failed: 0 };
  for (const scenario of scenarios) {
    const folder = join(root, revision, scenario);
    const checks = checksIn(folder);
    const passed = checks.filter((check) => check.status === "SUCCESS").length;
    total.passed += passed;
    console.log(`${revision} ${scenario}: ${passed} of ${checks.length} passed`);
    if (checks.length === 0) {
      problems.push(`${revision} ${scenario} ran no check:\n${readFileSync(join(folder, "output"))}`);
    }
    for (const check of checks.filter((check) => check.status !== "SUCCESS")) {
      const name = `${scenario}/${check.id}`;
      unused.delete(name);
      if (name in NOT_APPLICABLE) {
        total.excused += 1;
        console.log(`    not applicable: ${check.id} (${NOT_APPLICABLE[name]})`);
      } else {
        total.failed += 1;
        problems.push(`${revision} ${name}: ${check.status}: ${check.errorMessage ?? JSON.stringify(check.details)}`);
      }
    }
  }
  console.log(
    `${revision}: ${scenarios.length} scenarios; ${total.passed} checks passed, ` +
      `${total.excused} not applicable, ${total.failed} failed`,
  );
}

for (const name of unused) problems.push(`${name} is listed as not applicable, but it passed or did not run`);
for (const problem of problems) console.error(`error: ${problem}`);
process.exit(problems.length === 0 ? 0 : 1);
