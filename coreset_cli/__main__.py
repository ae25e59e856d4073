from coreset_cli.main import main

main(prog_name="coreset-gym")
