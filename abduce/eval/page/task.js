// One task: its examples and, for each test input, the attempts, judges and answers.

// What is folded away is made only when it is first opened.
function folded(className, summary, fill, isOpen = false) {
  const element = make("details", className, make("summary", "", summary));
  const add = () => element.append(make("div", "", fill()));
  element.open = isOpen;
  if (isOpen) add();
  else element.addEventListener("toggle", add, { once: true });
  return element;
}

function block(title, content) {
  return content ? [make("p", "quiet small", title), make("pre", "", content)] : [];
}

const facts = (...parts) => make("span", "quiet", parts.flat().filter(Boolean).join(" · "));

function candidateSection(item) {
  const summary = [
    make("span", "", item.source),
    facts(`sample ${item.sample + 1}`, item.repairs && `repair ${item.repairs}`, item.fit, item.cost),
    item.error || item.rule,
  ];
  const cut = `Trace, less ${item.cut.toLocaleString("en")} characters that candidates.jsonl has`;
  return folded("candidate", summary, () => {
    const blocks = [
      block("Error", item.error),
      block("Hypothesis", item.hypothesis),
      block("Rule", item.rule !== item.hypothesis && item.rule),
      block("Program", item.program),
      block(item.cut ? cut : "Trace", item.trace),
    ].flat();
    return blocks.length ? blocks : make("p", "quiet", "No reply was recorded.");
  });
}

const candidateSections = (details, places) =>
  places.map((place) => candidateSection(details.candidates[place]));

function answerSection(details, test, group) {
  const value = details.values[group.value];
  const [words, className] = gradeOf(test, group.value);
  const attempt = test.attempts.indexOf(group.value) + 1;
  const judges = test.verdicts.filter((verdict) => verdict.picks.includes(group.value)).length;
  const failing = group.by.length - group.votes;
  const cellsOff = cellsThatDiffer(value, details.values[test.expected]);
  const sources = new Set(group.by.map((place) => details.candidates[place].source));
  const summary = [
    test.expected !== null && make("span", className, words),
    make("span", "votes", counted(group.votes, "vote")),
    attempt && make("span", "chosen", `attempt ${attempt}`),
    !Array.isArray(value) && make("code", "", value),
    facts(
      judges && `picked by ${counted(judges, "judge")}`,
      failing && `from ${counted(failing, "failing program")}`,
      cellsOff ? `${counted(cellsOff, "cell")} off` : Array.isArray(value) && shape(value),
    ),
    facts(`by ${[...sources].join(", ")}`),
  ];
  const fill = () => [
    make("div", "values", answer(details, group.value, test, "Answer")),
    candidateSections(details, group.by),
  ];
  return folded("answer", summary, fill, group.right);
}

function candidateGroup(details, title, places, isOpen) {
  const summary = [make("span", "", title), facts(counted(places.length, "candidate"))];
  const fill = () => candidateSections(details, places);
  return places.length ? folded("answer", summary, fill, isOpen) : [];
}

function testSection(details, test) {
  const answers = (numbers, name) =>
    numbers.map((number, at) => {
      const unscored = at < test.scored_attempts ? "" : " (not scored)";
      return answer(details, number, test, `${name} ${at + 1}${unscored}`);
    });
  const judge = (verdict, at) =>
    folded("judge", [make("span", "", `Judge ${at + 1}`), facts(verdict.reasons)], () => [
      make("div", "values", answers(verdict.picks, "Pick")),
      block("Reasons", verdict.reasons),
    ]);
  const noneRight = test.expected !== null && !test.answers.some((group) => group.right);
  const heading = `${counted(test.answers.length, "distinct answer")} from the candidates`;
  return make(
    "section",
    "test",
    make("h3", "", `Test ${test.index + 1}`),
    make(
      "div",
      "values",
      shown(details.values[test.input], "Input"),
      test.expected !== null && shown(details.values[test.expected], "Expected"),
      test.attempts.length ? answers(test.attempts, "Attempt") : make("p", "quiet", "No attempt"),
    ),
    test.verdicts.map(judge),
    test.answers.length && make("h4", "", heading, noneRight && ", none right"),
    test.answers.map((group) => answerSection(details, test, group)),
    candidateGroup(details, "No answer", test.unanswered),
  );
}

// With no tests, a program is judged by the examples alone.
function programsSection(details) {
  const others = [...details.candidates.keys()].filter((at) => !details.fitting.includes(at));
  return [
    make("h3", "", "Candidates"),
    candidateGroup(details, "Fit every example", details.fitting, true),
    candidateGroup(details, "Do not fit", others),
  ];
}

function taskSections(task, details) {
  const example = ([given, wanted], at) =>
    make(
      "div",
      "pair example",
      shown(details.values[given], `Input ${at + 1}`),
      shown(details.values[wanted], `Output ${at + 1}`),
    );
  const partly =
    task.unrecorded &&
    `The recording lacks ${task.unrecorded} of this task's ${task.inputs + task.unrecorded} test ` +
      "inputs. The result is for the recorded ones alone.";
  return [
    [partly, ...details.notes].map((note) => note && make("p", "caveat", note)),
    details.rule && [make("h3", "", "Rule"), make("p", "", details.rule)],
    details.program &&
      folded("", `Program (${details.status})`, () => make("pre", "", details.program)),
    make("h3", "", "Examples"),
    make("div", "values", details.train.map(example)),
    details.tests.map((test) => testSection(details, test)),
    !task.inputs && details.candidates.length && programsSection(details),
  ];
}
