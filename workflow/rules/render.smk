rule render:
    input:
        spec=graph.spec("render"),
        files=graph.inputs("render"),
    output:
        graph.flag("render"),
    log:
        graph.log("render"),
    localrule: True
    conda:
        "../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=graph.megabytes("render"),
    message:
        "Rendering table {wildcards.name}"
    shell:
        COMMAND


rule draw:
    input:
        spec=graph.spec("draw"),
        files=graph.inputs("draw"),
    output:
        graph.flag("draw"),
    log:
        graph.log("draw"),
    conda:
        "../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=graph.megabytes("draw"),
    message:
        "Drawing the figures of {wildcards.name}"
    shell:
        COMMAND


rule render_paper:
    input:
        spec=graph.spec("render_paper"),
        files=graph.inputs("render_paper"),
    output:
        graph.flag("render_paper"),
    log:
        graph.log("render_paper"),
    localrule: True
    conda:
        "../envs/shell.yaml"
    threads: 1
    resources:
        mem_mb=graph.megabytes("render_paper"),
    message:
        "Rendering macros and report"
    shell:
        COMMAND
