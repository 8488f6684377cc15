#include "base/yaml.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool syntax_error(const char *name, const yaml_parser_t *parser, struct error *err)
{
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR)
        return error_set(err, "%s: byte %zu: %s; save the file as UTF-8", name,
                         parser->problem_offset, problem);
    return error_set(err, "%s:%zu: not valid YAML: %s%s%s", name, parser->problem_mark.line + 1,
                     problem, parser->context ? " " : "", parser->context ? parser->context : "");
}

/* The loader has no limits of its own, and would silently skip a second document. */
static bool check_shape(const char *name, yaml_parser_t *parser, struct error *err)
{
    int depth = 0, documents = 0;
    for (;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return syntax_error(name, parser, err);
        yaml_event_type_t type = event.type;
        size_t line = event.start_mark.line + 1;
        bool empty = type == YAML_SCALAR_EVENT && event.data.scalar.length == 0;
        yaml_event_delete(&event);

        documents += type == YAML_DOCUMENT_START_EVENT;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        if (type == YAML_STREAM_END_EVENT)
            return true;
        if (depth > YAML_MAX_DEPTH)
            return error_set(err, "%s:%zu: nested deeper than %d levels", name, line,
                             YAML_MAX_DEPTH);
        if (documents > 1 && (depth > 0 || (type == YAML_SCALAR_EVENT && !empty)))
            return error_set(err, "%s:%zu: a second YAML document; only one is allowed", name,
                             line);
    }
}

/* With no document to fill, only checks the shape. */
static bool parse(const char *name, const char *text, size_t len, yaml_document_t *document,
                  struct error *err)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return error_set(err, "%s: out of memory", name);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, len);
    bool parsed = document ? yaml_parser_load(&parser, document) || syntax_error(name, &parser, err)
                           : check_shape(name, &parser, err);
    yaml_parser_delete(&parser);
    return parsed;
}

bool yaml_load_text(const char *name, const char *text, size_t len, yaml_document_t *document,
                    struct error *err)
{
    return parse(name, text, len, NULL, err) && parse(name, text, len, document, err);
}

bool yaml_load_file(const char *path, yaml_document_t *document, struct error *err)
{
    size_t len;
    char *text = file_read(path, YAML_MAX_BYTES, &len, err);
    bool loaded = text && yaml_load_text(path, text, len, document, err);
    free(text);
    return loaded;
}

const char *yaml_string(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

yaml_node_t *yaml_member(yaml_document_t *document, const yaml_node_t *mapping, const char *key)
{
    if (!mapping || mapping->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const char *name = yaml_string(yaml_document_get_node(document, pair->key));
        if (name && strcmp(name, key) == 0)
            return yaml_document_get_node(document, pair->value);
    }
    return NULL;
}

yaml_node_t *yaml_item(yaml_document_t *document, const yaml_node_t *sequence, size_t index)
{
    if (!sequence || sequence->type != YAML_SEQUENCE_NODE)
        return NULL;
    const yaml_node_item_t *first = sequence->data.sequence.items.start;
    size_t count = (size_t)(sequence->data.sequence.items.top - first);
    return index < count ? yaml_document_get_node(document, first[index]) : NULL;
}

bool yaml_is_null(const yaml_node_t *node)
{
    const char *text = yaml_string(node);
    if (!text)
        return !node;
    return node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
}
