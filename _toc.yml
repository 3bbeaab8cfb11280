format: jb-book
root: book/index
parts:
  - caption: Foundations
    chapters:
      - file: book/natural-gradient
      - file: book/rbm-and-vmc
  - caption: The two headline figures
    chapters:
      - file: book/gibbs-states
  - caption: The rest of the paper
    chapters:
      - file: book/physics-or-sampling
      - file: book/claims
  - caption: Going further
    chapters:
      - file: book/later-work
  - caption: Reference
    chapters:
      - file: book/running
      - file: book/notation
      - file: book/api
      - file: book/contributing
      - file: book/bibliography
