rule read:
    input:
        spec=graph.spec("read"),
        files=graph.inputs("read"),
    output:
        graph.flag("read"),
    log:
        graph.log("read"),
    conda:
        "../envs/shell.yaml"
    threads: graph.threads("read")
    resources:
        mem_mb=graph.megabytes("read"),
    message:
        "Reading shard {wildcards.name}"
    shell:
        COMMAND


rule validate:
    input:
        spec=graph.spec("validate"),
        files=graph.inputs("validate"),
    output:
        graph.flag("validate"),
    log:
        graph.log("validate"),
    conda:
        "../envs/shell.yaml"
    threads: graph.threads("validate")
    resources:
        mem_mb=graph.megabytes("validate"),
    message:
        "Validating source {wildcards.name}"
    shell:
        COMMAND
