from lda_fast.cli import main

main()
