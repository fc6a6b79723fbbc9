process REPORT {
    tag "${meta.id}"
    label 'process_gather'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/report:0.1.0"

    input:
    tuple val(meta), path(plan), path(results, stageAs: 'samples/*'), path(statistics, stageAs: 'statistics/*')

    output:
    tuple val(meta), path("${prefix}/report.html"), emit: report
    tuple val(meta), path("${prefix}/*.tsv"), emit: tables
    tuple val(meta), path("${prefix}/pipeline_info/run.json"), emit: run
    tuple val(meta), path("${prefix}/multiqc/*_mqc.json"), emit: multiqc, optional: true
    tuple val(meta), path("${prefix}/pipeline_info/files.json"), emit: manifest
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: meta.id
    """
    report.py ${plan} samples --statistics statistics --outdir ${prefix} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(report.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    mkdir -p ${prefix} ${prefix}/multiqc ${prefix}/pipeline_info
    touch ${prefix}/report.html ${prefix}/stub.tsv ${prefix}/pipeline_info/run.json ${prefix}/multiqc/stub_mqc.json ${prefix}/pipeline_info/files.json
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(report.py --version)" > versions.yml
    """
}
