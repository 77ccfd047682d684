package agentcard

import "github.com/go-json-experiment/json/jsontext"

// A shape is the type of a value in a card. This one table drives respelling,
// fitting, the strict check of a served card, and payload B.
type shape struct {
	kind   jsontext.Kind     // 0 allows every value; 't' stands for both booleans
	elem   *shape            // of a list or a map
	fields fields            // of a message
	folded map[string]string // fold(key) to key, for each field
}

type fields map[string]field

type field struct {
	shape *shape
	use   use
}

type use uint8

const (
	optional use = iota
	required
	foreign // not in 1.0: a field of 0.x, or our own
)

func listOf(elem *shape) *shape { return &shape{kind: '[', elem: elem} }
func mapOf(elem *shape) *shape  { return &shape{kind: '{', elem: elem} }

func message(f fields) *shape {
	s := &shape{kind: '{', fields: f, folded: make(map[string]string, len(f))}
	for key := range f {
		s.folded[fold(key)] = key
	}
	return s
}

func (s *shape) allows(kind jsontext.Kind) bool {
	return s.kind == 0 || s.kind == kind || s.kind == 't' && kind == 'f'
}

// element returns the shape of the values in a list or a map.
func (s *shape) element() *shape {
	if s.elem == nil {
		return anything
	}
	return s.elem
}

// resolve returns the field that some client would take key for, or "".
func (s *shape) resolve(key []byte) string {
	if _, ok := s.fields[string(key)]; ok {
		return string(key)
	}
	return s.folded[fold(string(key))]
}

// partialSchemes is the field for security schemes that 1.0 cannot express: an
// SDK refuses a whole card over one unknown type, or OAuth without a flow.
const partialSchemes = "x-securitySchemes"

// The messages of a2a.proto, version 1.0.
var (
	anything = &shape{}
	str      = &shape{kind: '"'}
	strs     = listOf(str)
	flag     = &shape{kind: 't'} // false is the same as absent
	tristate = &shape{kind: 't'} // false is not

	cardShape = message(fields{
		"name":                 {str, required},
		"description":          {str, required},
		"version":              {str, required},
		"supportedInterfaces":  {listOf(interfaceShape), required},
		"capabilities":         {capabilitiesShape, required},
		"defaultInputModes":    {strs, required},
		"defaultOutputModes":   {strs, required},
		"skills":               {listOf(skillShape), required},
		"provider":             {providerShape, optional},
		"documentationUrl":     {str, optional},
		"iconUrl":              {str, optional},
		"securitySchemes":      {mapOf(schemeShape), optional},
		"securityRequirements": {listOf(requirementShape), optional},
		"signatures":           {listOf(signatureShape), optional},

		"url":                               {str, foreign},
		"preferredTransport":                {str, foreign},
		"protocolVersion":                   {str, foreign},
		"additionalInterfaces":              {listOf(oldInterfaceShape), foreign},
		"security":                          {listOf(mapOf(strs)), foreign},
		"supportsAuthenticatedExtendedCard": {flag, foreign},
		"supportsExtendedAgentCard":         {flag, foreign},
		partialSchemes:                      {mapOf(anything), foreign},
	})
	interfaceShape = message(fields{
		"url":             {str, required},
		"protocolBinding": {str, required},
		"protocolVersion": {str, required},
		"tenant":          {str, optional},
		"transport":       {str, foreign},
	})
	oldInterfaceShape = message(fields{
		"url":             {str, required},
		"transport":       {str, required},
		"protocolBinding": {str, optional},
		"protocolVersion": {str, optional},
		"tenant":          {str, optional},
	})
	providerShape = message(fields{
		"organization": {str, required},
		"url":          {str, required},
	})
	capabilitiesShape = message(fields{
		"streaming":              {tristate, optional},
		"pushNotifications":      {tristate, optional},
		"extendedAgentCard":      {tristate, optional},
		"extensions":             {listOf(extensionShape), optional},
		"stateTransitionHistory": {tristate, foreign},
	})
	extensionShape = message(fields{
		"uri":         {str, optional},
		"description": {str, optional},
		"required":    {flag, optional},
		"params":      {mapOf(anything), optional},
	})
	skillShape = message(fields{
		"id":                   {str, required},
		"name":                 {str, required},
		"description":          {str, required},
		"tags":                 {strs, required},
		"examples":             {strs, optional},
		"inputModes":           {strs, optional},
		"outputModes":          {strs, optional},
		"securityRequirements": {listOf(requirementShape), optional},
		"security":             {listOf(mapOf(strs)), foreign},
	})
	signatureShape = message(fields{
		"protected": {str, required},
		"signature": {str, required},
		"header":    {mapOf(anything), optional},
	})
	requirementShape = message(fields{
		"schemes": {mapOf(message(fields{"list": {strs, optional}})), optional},
	})
	schemeShape = message(fields{
		apiKeyWrapper: {message(fields{
			"description": {str, optional},
			"location":    {str, required},
			"name":        {str, required},
		}), optional},
		httpWrapper: {message(fields{
			"description":  {str, optional},
			"scheme":       {str, required},
			"bearerFormat": {str, optional},
		}), optional},
		oauthWrapper: {message(fields{
			"description":       {str, optional},
			"flows":             {flowsShape, required},
			"oauth2MetadataUrl": {str, optional},
		}), optional},
		openIDWrapper: {message(fields{
			"description":      {str, optional},
			"openIdConnectUrl": {str, required},
		}), optional},
		mtlsWrapper: {message(fields{"description": {str, optional}}), optional},

		"type":              {str, foreign},
		"description":       {str, foreign},
		"in":                {str, foreign},
		"location":          {str, foreign},
		"name":              {str, foreign},
		"scheme":            {str, foreign},
		"bearerFormat":      {str, foreign},
		"flows":             {flowsShape, foreign},
		"oauth2MetadataUrl": {str, foreign},
		"openIdConnectUrl":  {str, foreign},
	})
	flowsShape = message(fields{
		"authorizationCode": {flow(fields{"authorizationUrl": {str, required}, "tokenUrl": {str, required}, "pkceRequired": {flag, optional}}), optional},
		"clientCredentials": {flow(fields{"tokenUrl": {str, required}}), optional},
		"deviceCode":        {flow(fields{"deviceAuthorizationUrl": {str, required}, "tokenUrl": {str, required}}), optional},
		"implicit":          {flow(fields{"authorizationUrl": {str, required}}), optional},
		"password":          {flow(fields{"tokenUrl": {str, required}}), optional},
	})
)

// flow adds the fields that every OAuth flow has.
func flow(f fields) *shape {
	f["refreshUrl"] = field{str, optional}
	f["scopes"] = field{mapOf(str), required}
	return message(f)
}
