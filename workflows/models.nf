// Finds the model for each assay, and the digests that make -resume notice a change in it or in the code.

include { optionalFile } from './samples'

def digestOf(paths) {
    def digest = java.security.MessageDigest.getInstance('SHA-256')
    paths.sort { path -> path.toString() }.each { path -> digest.update(path.bytes) }
    return digest.digest().encodeHex().toString().take(16)
}

def codeDigest() {
    def source = "${projectDir}/src/leukoflow"
    return digestOf(files("${source}/**.{py,html,css,js,gz,gmt}") + files("${source}/data/models/yardstick/*"))
}

// The user's model for an assay, or [] for the built-in one.
def modelFor(assay) {
    def kind = [single_cell: 'single-cell model', bulk: 'bulk model', response: 'response model'][assay]
    def folders = (params.model ?: '').toString().tokenize(',').collect { folder -> optionalFile(folder) }
    def found = folders.findAll { folder -> new groovy.json.JsonSlurper().parseText(optionalFile(folder.toUriString() + '/model.json').text).kind == kind }
    if (found.size() > 1) {
        error("--model names more than one ${kind}. Give one")
    }
    return found ? found[0] : []
}

// A model's description holds the checksum of its arrays.
def modelDigest(assay) {
    return digestOf([(modelFor(assay) ?: file("${projectDir}/src/leukoflow/data/models/${assay}")).resolve('model.json')])
}
