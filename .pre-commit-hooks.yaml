# Both always run: a bundle is judged as a whole, and a deleted file matches no pattern.
- id: olmtool-validate
  name: olmtool validate
  description: Check the operator's bundle
  entry: olmtool validate
  language: python
  pass_filenames: false
  always_run: true

- id: olmtool-generate-check
  name: olmtool generate bundle --check
  description: Fail if the committed bundle is out of date
  entry: olmtool generate bundle --check
  language: python
  pass_filenames: false
  always_run: true
