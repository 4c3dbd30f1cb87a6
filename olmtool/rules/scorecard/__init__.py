"""The static tests of `operator-sdk scorecard`, which run only when they are selected."""
