from tests.rules.harness import fails, passes

RULE = "csv/placeholder-left"

EXAMPLES = [
    fails(RULE, lambda b: b.csv["spec"]["provider"].update(name="Provider Name"), "provider.name"),
    passes(RULE, lambda b: b.csv["spec"]["links"][0].update(url="https://a.domain.example.com")),
]
