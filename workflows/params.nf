// Reads the parameters as nextflow_schema.json describes them. Python checks their values, for both runners.

def schemaGroups() {
    return new groovy.json.JsonSlurper().parseText(file("${projectDir}/nextflow_schema.json").text)['$defs']
}

def isOn(value) {
    return value != null && value.toString() != 'false'
}

def quoted(value) {
    return "'" + value.toString().replace("'", "'\\''") + "'"
}

def helpText() {
    def groups = schemaGroups().values().collect { group ->
        def lines = group['properties'].collect { name, spec ->
            def choices = spec['enum'] ? " One of: ${spec['enum'].join(', ')}." : ''
            def usual = spec.containsKey('default') ? " [${spec['default']}]" : ''
            "  --${name.padRight(20)} ${spec['description']}${choices}${usual}"
        }
        "${group['title']}\n${lines.join('\n')}"
    }
    return "Usage: nextflow run . --input samplesheet.csv --outdir results\n\n${groups.join('\n\n')}"
}

def letterPairs(name) {
    return "^${name.toLowerCase()}\$".toString().toList().collate(2, 1, false)
}

def checkParams(given) {
    def known = schemaGroups().values().collectMany { group -> group['properties'].keySet().toList() }
    def unknown = given.keySet().findAll { name -> !known.contains(name) }.sort { name -> -name.size() }
    if (unknown) {
        def pairs = letterPairs(unknown[0].replace('-', '_'))
        def nearest = known.max { name -> pairs.intersect(letterPairs(name)).size() / (name.size() + pairs.size()) }
        error("Unknown parameter --${unknown[0]}. Did you mean --${nearest}? --help lists them all.")
    }
    if (!given['input'] || !given.containsKey('outdir') || !given['outdir']) {
        error('Give --input samplesheet.csv and --outdir DIR, or try -profile test. --help lists all parameters.')
    }
}

def countOf(name) {
    if (!(params[name].toString() ==~ /[1-9]\d*/)) {
        error("--${name} must be a whole number, 1 or more")
    }
    return params[name].toString().toInteger()
}

// The given parameters of some groups, as options of the Python commands.
def optionsOf(given, groups) {
    def names = groups.collectMany { group -> schemaGroups()[group]['properties'].keySet().toList() }
    return names.findAll { name -> given.containsKey(name) && given[name] != null }.collect { name -> "--${name.replace('_', '-')}=${quoted(given[name] instanceof List ? given[name].join(',') : given[name])}" }.join(' ')
}
