- id: kubeletsvc-lint
  name: kubeletsvc lint
  description: Checks that machines would join with these Cluster API templates.
  language: golang
  entry: kubeletsvc lint
  # A pool's version and its ClusterClass may be in files that did not change, so whole folders are read.
  args: [.]
  pass_filenames: false
  types_or: [yaml, json]
