rule analyze:
    input:
        spec=graph.spec("analyze"),
        files=graph.inputs("analyze"),
    output:
        graph.flag("analyze"),
    log:
        graph.log("analyze"),
    conda:
        "../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=graph.megabytes("analyze"),
    message:
        "Analysing table {wildcards.name}"
    shell:
        COMMAND
