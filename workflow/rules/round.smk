rule round:
    input:
        spec=graph.spec("round"),
        files=graph.inputs("round"),
    output:
        graph.flag("round"),
    log:
        graph.log("round"),
    localrule: True
    conda:
        "../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=graph.megabytes("round"),
    message:
        "Rounding table {wildcards.name}"
    shell:
        COMMAND
